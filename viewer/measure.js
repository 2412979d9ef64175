// Usage: node measure.js PAGE
// Prints the seconds until a report shows its timeline, and the median and the longest of its
// redraws while the keys zoom in to single calls, pan, and zoom out again.

import { pathToFileURL } from "node:url";
import { browser, closeBrowser, drawn } from "./test/browser.js";

const page = await (await browser()).newPage({ viewport: { width: 1280, height: 800 } });
await page.goto(`${pathToFileURL(process.argv[2])}#section=timeline`);

/** Reading a pixel makes the browser finish what it has put off. */
const lastDrawing = () =>
  page.locator("#lanes").evaluate((canvas) => {
    const [{ startTime, duration }] = performance.getEntriesByName("timeline");
    const before = performance.now();
    /** @type {HTMLCanvasElement} */ (canvas).getContext("2d")?.getImageData(0, 0, 1, 1);
    return { start: startTime, duration: duration + performance.now() - before };
  });

const first = await lastDrawing();
const redraws = [];
for (const key of ["+", "ArrowRight", "-"].flatMap((one) => Array(14).fill(one))) {
  await page.keyboard.press(key);
  await drawn(page);
  redraws.push((await lastDrawing()).duration);
}
await closeBrowser();
redraws.sort((a, b) => a - b);
const times = [first.start + first.duration, redraws[redraws.length >> 1], Math.max(...redraws)];
console.log(times.map((time) => time / 1000).join(" "));
