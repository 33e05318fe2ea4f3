// Usage: pages.js LINK. Signs in, then inspects one page of each kind that links lead to.

import assert from "node:assert/strict";
import { inBrowser, inspect } from "./browser.js";

const [link = ""] = process.argv.slice(2);

/** A name that pages of one kind share. @param {string} url */
function kindOf(url) {
  const path = new URL(url).pathname.replace(/^\/repos\/[^/]+\/[^/]+/, "/repository");
  const words = path.split("/").map((word) => (/\d/.test(word) ? "id" : word));
  return words.filter(Boolean).join("-") || "inbox";
}

await inBrowser(async (page) => {
  await page.goto(link);
  const { origin } = new URL(page.url());
  const queue = new Map([page.url(), `${origin}/search?q=bucket`].map((url) => [kindOf(url), url]));
  for (const [kind, url] of queue) {
    assert.ok((await page.goto(url))?.ok(), url);
    await inspect(page, kind);
    for (const next of await page.evaluate(() => Array.from(document.links, (anchor) => anchor.href))) {
      const isPage = next.startsWith(origin) && !/\.(csv|json)|\/fixes\//.test(next);
      if (isPage && !queue.has(kindOf(next))) queue.set(kindOf(next), next);
    }
  }

  await page.goto(`${origin}/plans`);
  const times = await page.locator("main time").evaluateAll((all) => all.map((it) => it.getAttribute("datetime")));
  assert.ok(times.length > 20);
  assert.deepEqual(times, [...times].sort().reverse(), "the plans are not newest first");

  const platform = `${origin}/repos/example/platform`;
  await page.goto(`${platform}/pulls/50`);
  await page.getByRole("link", { name: "Its reach on the map" }).click();
  await page.getByRole("row", { name: /^app uses what is lost/i }).waitFor();
  await inspect(page, "reach");
  await page.goto(`${platform}/resource?address=aws_subnet.app`);
  await page.getByRole("link", { name: "aws_network_interface.api" }).waitFor();
  await inspect(page, "users");

  await page.goto(`${origin}/no-such-page`);
  await inspect(page, "not-found");

  await page.goto(`${origin}/settings`);
  await page.getByRole("button", { name: "Create the App" }).click();
  // The demo listens on loopback, where no webhook could arrive.
  await page.getByText("GitHub cannot deliver webhooks").waitFor();
  await inspect(page, "app-refused");

  await page.goto(`${origin}/settings`);
  await page.getByLabel("Name", { exact: true }).fill("second reviewer");
  await page.getByRole("listbox").selectOption("Every repository");
  await page.getByRole("button", { name: "Make a link" }).click();
  const invitation = await page.locator("pre").textContent();
  await inspect(page, "secret");
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.waitForURL(/sign-in/);
  await page.goto(invitation ?? "");
  await inspect(page, "invitation");
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("banner").getByText("second reviewer").waitFor();

  await page.keyboard.press("/");
  await page.keyboard.type("bucket\n");
  await page.waitForURL(/search\?q=bucket/);
  console.log([...queue.keys()].join("\n"));
});
