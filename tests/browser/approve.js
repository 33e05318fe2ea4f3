// Usage: approve.js URL. Signs in through GitHub on the way to a plan, then reads and approves its cause.

import assert from "node:assert/strict";
import { inBrowser, inspect } from "./browser.js";

const [url = ""] = process.argv.slice(2);

await inBrowser(async (page) => {
  await page.goto(url);
  await inspect(page, "sign-in");
  await page.getByRole("link", { name: "Sign in with GitHub" }).click();
  await page.waitForURL(url);
  assert.equal(await page.evaluate(() => document.cookie), "", "a script can read the session");

  const card = page.locator("article", { hasText: "Deferred read" });
  assert.match((await card.getByRole("img").textContent()) ?? "", /google_service_account/);

  const row = card.locator("details.change").nth(1);
  await row.locator("summary").press("Enter");
  await row.getByText("forces replacement").first().waitFor();

  await card.getByRole("button", { name: "Copy" }).first().click();
  await card.getByRole("button", { name: "Copied" }).waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(copied, await card.locator("pre").first().textContent());

  const reason = card.getByLabel("Reason");
  await reason.fill("Not before the backup");
  // Enter in the field must not approve. The caller checks the audit log.
  await reason.press("Enter");
  await card.getByRole("button", { name: "Reject" }).click();
  await card.getByText("Not before the backup").waitFor();
  await card.getByRole("button", { name: "Withdraw rejection" }).click();
  await card.getByRole("button", { name: "Approve" }).click();
  await card.getByRole("button", { name: "Revoke" }).click();
  await card.getByText("Needs approval").waitFor();

  await reason.fill("The bucket is <empty>");
  await card.getByRole("button", { name: "Approve" }).click();
  await card.getByText("The bucket is <empty>").waitFor();
  await inspect(page, "approved");
});
