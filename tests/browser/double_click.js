// Usage: double_click.js LINK REPOSITORY. Double-clicks each button that makes or spends a secret.
// Prints the token that the page showed.

import assert from "node:assert/strict";
import { inBrowser } from "./browser.js";

const [link = "", repository = ""] = process.argv.slice(2);

/**
 * Clicks a form's button twice, as somebody does whose first click the server has taken and not yet
 * answered. The browser never sees that first answer.
 * @param {import("playwright-core").Page} page
 * @param {import("playwright-core").Locator} button
 */
async function doubleClick(page, button) {
  await button.scrollIntoViewIfNeeded();
  const box = await button.boundingBox();
  assert.ok(box);
  const click = () => page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
  let posts = 0;
  await page.route("**", async (route, request) => {
    if (request.method() !== "POST" || ++posts > 1) return route.continue();
    const { cookie = "", "content-type": type = "" } = await request.allHeaders();
    const headers = { cookie, "content-type": type };
    const first = await fetch(request.url(), { method: "POST", headers, body: request.postData(), redirect: "manual" });
    assert.ok(first.status < 400, `the first click got ${first.status}`);
    await click();
  });
  const loaded = page.waitForEvent("load");
  await click();
  await loaded;
  await page.unrouteAll();
  assert.equal(posts, 2);
}

await inBrowser(async (page) => {
  const button = (/** @type {string} */ name) => page.getByRole("button", { name, exact: true });
  const secret = () => page.locator("pre").first().textContent();
  await page.goto(link);
  await page.goto(new URL(`/repos/${repository}/settings`, link).href);
  await page.getByLabel("Name", { exact: true }).fill("nightly");
  await doubleClick(page, button("Create token"));
  console.log(await secret());

  await page.getByRole("link", { name: "Done" }).click();
  await doubleClick(page, button("Revoke").last());
  assert.equal(await page.getByText("Revoked").count(), 1);

  await page.goto(new URL("/settings", link).href);
  await page.getByLabel("Name", { exact: true }).fill("auditor");
  await page.getByRole("listbox").selectOption(repository);
  await doubleClick(page, button("Make a link"));
  const invitation = await secret();

  await page.context().clearCookies();
  await page.goto(invitation ?? "");
  await doubleClick(page, button("Sign in"));
  assert.match((await page.getByRole("banner").textContent()) ?? "", /auditor/);
});
