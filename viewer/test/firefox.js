// The main jobs in Firefox. Playwright drives only its own build, so Puppeteer drives Debian's.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";
import { PAGES } from "./browser.js";

test("in Firefox a reader follows a finding, searches, follows a wait and sorts", async () => {
  const executablePath = execFileSync("sh", ["-c", "command -v firefox-esr"]).toString().trim();
  const browser = await puppeteer.launch({ browser: "firefox", executablePath, timeout: 90000 });
  try {
    const page = await browser.newPage();
    /** @type {unknown[]} */
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    await page.setViewport({ width: 1280, height: 800 });
    await page.goto(pathToFileURL(join(PAGES, "late.html")).href);
    /** @type {(selector: string, start: string) => Promise<unknown>} */
    const shows = (selector, start) =>
      page.waitForFunction(
        (part, text) => document.querySelector(part)?.textContent?.startsWith(text),
        {},
        selector,
        start,
      );
    await page.click(".findings a");
    await shows("#status", "1.");
    await page.click("#timeline input[name=find]");
    await page.keyboard.type("recv\n");
    await shows("#pick", "MPI_Recv rank 0");
    await page.click("#pick button");
    await shows("#pick", "MPI_Send rank 1");
    await page.click("#pick button:last-child");
    await shows("#node h3", "MPI_Send");
    await page.click("#routines th button");
    await shows("#routines td", "main");
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
});
