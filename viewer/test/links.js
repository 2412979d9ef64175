// Follows every link of every finding, on the corpus's programs with planted faults too.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isOnScreen, pagesLike, pixelsOf, visitEach } from "./browser.js";

const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 390, height: 800 } };

/**
 * @param {import("playwright-core").Page} page
 * @param {string} text Of the link that was followed.
 */
async function hasLanded(page, text) {
  if (text.includes("call tree"))
    return isOnScreen(page.locator("#tree tr.blamed[aria-selected=true]"));
  const marked = await pixelsOf(page, text.includes("sets in") ? "onset" : "blamed");
  return marked > 0 && (await isOnScreen(page.locator("#lanes")));
}

test("every link of every finding lands on what it promises, in view and marked", async () => {
  const names = pagesLike(/^(case-|late|recording|deadlock|wide)/);
  const [missed, followed] = [/** @type {string[]} */ ([]), new Set()];
  await visitEach(names, async (page, name) => {
    for (const [size, viewport] of Object.entries(SIZES)) {
      await page.setViewportSize(viewport);
      for (const [place, link] of (await page.locator(".findings a").all()).entries()) {
        const text = await link.innerText();
        await link.click();
        followed.add(text);
        if (!(await hasLanded(page, text))) missed.push(`${name}, ${size}, link ${place}: ${text}`);
      }
    }
  });
  assert.deepEqual(missed, []);
  assert.ok(followed.size >= 2);
});
