// What the browser tests share. The tests in tests/server start the servers and run each script.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const TIMEOUT = 120_000;

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  assert.ok(found, "no chromium on PATH");
  return found;
}

/**
 * Runs a test on a fresh page. It fails on any script error or breach of the content security policy.
 * @param {(page: Page, assertNoFaults: () => void) => Promise<void>} test
 */
export async function inBrowser(test) {
  const browser = await chromium.launch({ executablePath: findChromium(), timeout: TIMEOUT });
  try {
    const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
    context.setDefaultTimeout(TIMEOUT);
    const page = await context.newPage();
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    const assertNoFaults = () => assert.deepEqual(faults, []);
    await test(page, assertNoFaults);
    assertNoFaults();
  } finally {
    await browser.close();
  }
}

/**
 * Checks the page as it stands, wide and light, then narrow and dark.
 * With SCREENSHOTS set to a folder, it does all four and leaves pictures there.
 * @param {Page} page
 * @param {string} name
 */
export async function inspect(page, name) {
  const folder = process.env.SCREENSHOTS;
  /** @type {[number, "light" | "dark"][]} */
  const looks = [
    [1280, "light"],
    [375, "dark"],
  ];
  if (folder) looks.push([375, "light"], [1280, "dark"]);
  await page.evaluate(axe.source);
  for (const [width, colorScheme] of looks) {
    const look = `${name}-${width}-${colorScheme}`;
    await page.setViewportSize({ width, height: 800 });
    await page.emulateMedia({ colorScheme });
    if (folder) await page.screenshot({ path: join(folder, `${look}.png`), fullPage: true });
    /** @type {import("axe-core").AxeResults} */
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    const found = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
    assert.deepEqual(found, [], look);
    const needed = await page.evaluate(() => document.documentElement.scrollWidth);
    assert.ok(needed <= width, `${look} scrolls sideways: ${needed}px`);
  }
  await page.setViewportSize({ width: 1280, height: 800 });
}
