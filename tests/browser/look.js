// Usage: look.js LINK NAME=PATH... Signs in, then inspects each page.

import assert from "node:assert/strict";
import { inBrowser, inspect } from "./browser.js";

const [link = "", ...pages] = process.argv.slice(2);

await inBrowser(async (page) => {
  await page.goto(link);
  for (const named of pages) {
    const [name = "", path = ""] = named.split(/=(.*)/);
    assert.ok((await page.goto(new URL(path, link).href))?.ok(), path);
    await inspect(page, name);
  }
});
