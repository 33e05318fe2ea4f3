// Usage: drive.js. Reads one JSON command a line, and answers each with the page's text and buttons.
// tests/server/harness/browser.rs sends them.

import { createInterface } from "node:readline";
import { inBrowser, inspect } from "./browser.js";

/**
 * @typedef {object} Command
 * @property {string} [go] An address to open.
 * @property {string} [press] The name of a button or a link.
 * @property {string} [within] Text of the card or row that the button is in.
 * @property {string} [reason] What to type into the form first.
 * @property {boolean} [twice] Whether to send the form twice at once, as a double click can.
 * @property {string} [inspect] The name under which to check the page's looks.
 */

await inBrowser(async (page, assertNoFaults) => {
  for await (const line of createInterface({ input: process.stdin })) {
    /** @type {Command} */
    const command = JSON.parse(line);
    if (command.go) await page.goto(command.go);
    if (command.press) {
      const area = command.within ? page.locator("article, li", { hasText: command.within }).first() : page;
      const name = { name: command.press, exact: true };
      const target = area.getByRole("button", name).or(area.getByRole("link", name)).first();
      if (command.reason) await target.locator("xpath=ancestor::form").getByRole("textbox").fill(command.reason);
      if (command.twice) {
        await target.evaluate((button) => {
          if (!(button instanceof HTMLButtonElement) || !button.form) throw new Error("not a form's button");
          const fields = [...new FormData(button.form, button)].map(([key, value]) => [key, String(value)]);
          void fetch(button.form.action, { method: "POST", body: new URLSearchParams(fields), keepalive: true });
        });
      }
      await Promise.all([page.waitForEvent("load"), target.click()]);
    }
    if (command.inspect) await inspect(page, command.inspect);
    const buttons = await page.locator("main button:visible").allInnerTexts();
    const text = await page.locator("main").innerText();
    // The harness reads answers and never waits for the exit status.
    assertNoFaults();
    console.log(JSON.stringify({ text, buttons }));
  }
});
