// Usage: layout.js LINK CASCADE SHIFT CROWDED. Measures what the pages of these three plans and the lists show.

import assert from "node:assert/strict";
import { inBrowser, inspect } from "./browser.js";

const [link = "", cascade = "", shift = "", crowded = ""] = process.argv.slice(2);

/** @param {import("playwright-core").Locator} element */
async function assertOnScreen(element) {
  await element.waitFor();
  const [box, screen] = [await element.boundingBox(), element.page().viewportSize()];
  assert.ok(box && screen);
  const fits = box.x >= 0 && box.y >= 0 && box.x + box.width <= screen.width && box.y + box.height <= screen.height;
  assert.ok(fits, `${element} is at ${JSON.stringify(box)}`);
}

await inBrowser(async (page) => {
  const open = (/** @type {string} */ path) => page.goto(new URL(path, link).href);
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(link);

  // The chain's text fits its boxes in any font, and on a phone the boxes stand one below another.
  await open(cascade);
  for (const font of ["monospace", "serif", "sans-serif"]) {
    const spilling = await page.locator(".chain svg text").evaluateAll((texts, font) => {
      document.documentElement.style.setProperty("--mono", font);
      const right = (/** @type {Element | null | undefined} */ it) => it?.getBoundingClientRect().right ?? 0;
      return texts.map((text) => right(text) > right(text.parentElement?.querySelector("rect")));
    }, font);
    assert.ok(spilling.length > 0 && !spilling.includes(true), font);
  }
  await page.setViewportSize({ width: 375, height: 800 });
  const boxes = await page.locator(".downwards p").evaluateAll((all) => all.map((it) => it.getBoundingClientRect()));
  assert.ok(boxes.length > 3);
  for (const [place, box] of boxes.entries()) {
    assert.ok(box.width > 0 && box.right <= 375 && box.top >= (boxes[place - 1]?.bottom ?? 0));
  }
  await page.getByRole("button", { name: "Approve" }).click();
  await assertOnScreen(page.getByText("Approved by"));

  // Long commands wrap on a phone.
  await open(shift);
  for (const summary of await page.getByText(/other remed(y|ies)$/).all()) await summary.click();
  const commands = page.locator("pre", { hasText: "state mv" });
  assert.ok(await commands.evaluate((pre) => pre.clientWidth > 0 && pre.scrollWidth <= pre.clientWidth));
  await page.setViewportSize({ width: 1280, height: 800 });

  // With hundreds of causes, the index and the search are on the first screen.
  await open(crowded);
  await assertOnScreen(page.getByRole("navigation", { name: "Causes", exact: true }).getByRole("link").first());
  const search = page.getByLabel("Search this plan");
  await assertOnScreen(search);
  await search.fill("db250");
  await search.press("Enter");
  await page.waitForURL(/changes/);
  await inspect(page, "found");
  await page.getByRole("link", { name: "Its cause" }).click();
  await page.locator("article", { hasText: "db250" }).waitFor();

  // A decision far down a later page leads back to its card.
  await open("/repos/acme/infra/pulls/3?page=7");
  await page.getByRole("button", { name: "Approve" }).nth(4).click();
  await assertOnScreen(page.getByText("Approved by"));

  await open("/plans");
  const cell = await page.locator("td.wide").first().boundingBox();
  assert.ok(cell && cell.width > 400, `a long workspace leaves ${cell?.width}px`);

  // Going back clears the filters along with the list.
  await open("/");
  await page.getByLabel("Risk").selectOption("low");
  await page.getByLabel("Workspace").fill("long");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.waitForURL(/risk=low/);
  await page.goBack();
  await page.locator("article").first().waitFor();
  assert.deepEqual(
    [await page.getByLabel("Risk").inputValue(), await page.getByLabel("Workspace").inputValue()],
    ["", ""],
  );
});
