// Opens the reports that pages.R wrote, and looks at them as a user would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const PAGES = process.env.MPIPROF_PAGES ?? "";
/** The room for the ranks' labels, and for the times above them. */
const [GUTTER, AXIS] = [58, 56];

/** @type {Promise<import("playwright-core").Browser> | undefined} */
let launched;

export function browser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  // Without a graphics card Chromium would imitate one, which is far slower than plain drawing.
  const args = ["--disable-gpu", "--disable-software-rasterizer"];
  return (launched ??= chromium.launch({ executablePath, args }));
}

export async function closeBrowser() {
  await (await launched)?.close();
}

/**
 * Visits a report, and fails if the console was written to or anything else was requested.
 * @param {string} name Of a page, with or without an address after it.
 * @param {(page: Page) => Promise<void>} use
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export function visit(name, use, options = {}) {
  return visitEach([name], use, options);
}

/**
 * Like `visit`, for several reports in one tab, since a new tab is slow to open.
 * @param {string[]} names
 * @param {(page: Page, name: string) => Promise<void>} use
 * @param {import("playwright-core").BrowserContextOptions} options
 */
export async function visitEach(names, use, options = {}) {
  let address = "";
  const viewport = { width: 1280, height: 800 };
  const context = await (await browser()).newContext({ viewport, offline: true, ...options });
  const page = await context.newPage();
  page.setDefaultTimeout(20000);
  /** @type {string[]} */
  const complaints = [];
  page.on("console", (message) => complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(String(error.stack)));
  page.on("dialog", (dialog) => complaints.push(dialog.message()));
  page.on(
    "request",
    (request) => request.url().startsWith(address) || complaints.push(request.url()),
  );
  try {
    for (const name of names) {
      const [file, hash] = name.split("#");
      address = pathToFileURL(join(PAGES, `${file}.html`)).href;
      try {
        await page.goto(hash ? `${address}#${hash}` : address);
        await use(page, name);
      } finally {
        assert.deepEqual(complaints, [], name);
      }
    }
  } finally {
    await context.close();
  }
  assert.deepEqual(complaints, []);
}

/**
 * The reports whose names match.
 * @param {RegExp} pattern
 */
export function pagesLike(pattern) {
  const files = readdirSync(PAGES).filter((name) => pattern.test(name));
  return files.map((name) => name.replace(/\.html$/, ""));
}

/** @param {Page} page */
export function drawn(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export async function textOf(page, selector) {
  await drawn(page);
  return (await page.locator(selector).allInnerTexts()).join(" ").replace(/\s+/g, " ").trim();
}

/**
 * Waits for the address to match.
 * @param {Page} page
 * @param {RegExp} pattern
 */
export async function addressWith(page, pattern) {
  await page.waitForFunction((source) => new RegExp(source).test(location.hash), pattern.source);
  return page.evaluate(() => location.hash.slice(1));
}

/**
 * A point of the timeline, relative to it.
 * @param {Page} page
 * @param {number} across The share of the window in view.
 * @param {number} down The share of the rows' height.
 */
export async function spot(page, across, down) {
  await drawn(page);
  const box = await page.locator("#lanes").boundingBox();
  assert.ok(box);
  return { x: GUTTER + across * (box.width - GUTTER), y: AXIS + down * (box.height - AXIS - 2) };
}

/**
 * @param {Page} page
 * @param {number} across
 * @param {number} down
 */
export async function tooltipAt(page, across, down) {
  await page.locator("#lanes").hover({ position: await spot(page, across, down) });
  return textOf(page, "#tooltip");
}

/**
 * How many of the timeline's pixels, right of the labels, have one of the style sheet's colours.
 * @param {Page} page
 * @param {string} colour
 */
export async function pixelsOf(page, colour) {
  await drawn(page);
  return page.locator("#lanes").evaluate(
    (canvas, [name, gutter]) => {
      const { width, height } = /** @type {HTMLCanvasElement} */ (canvas);
      const copy = /** @type {OffscreenCanvasRenderingContext2D} */ (
        new OffscreenCanvas(width, height + 1).getContext("2d")
      );
      copy.drawImage(
        /** @type {HTMLCanvasElement} */ (canvas),
        -Number(gutter) * devicePixelRatio,
        1,
      );
      copy.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${name}`);
      copy.fillRect(0, 0, 1, 1);
      const pixels = new Uint32Array(copy.getImageData(0, 0, width, height + 1).data.buffer);
      let count = 0;
      for (let at = 1; at < pixels.length; at++) if (pixels[at] === pixels[0]) count++;
      return count;
    },
    [colour, GUTTER],
  );
}

/** @param {import("playwright-core").Locator} part */
export function isOnScreen(part) {
  return part.evaluate((one) => {
    const { top, bottom } = one.getBoundingClientRect();
    return top >= 0 && Math.min(bottom, top + 100) <= innerHeight + 1;
  });
}
