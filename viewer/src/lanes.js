// Paints what each thread does.

/** @import { Scene } from "./scene.js" */
/** @import { Row } from "./rows.js" */
import { COLOURS, channels, inkOn, routineColour, waitColour } from "./colours.js";
import { shortened } from "./format.js";
import { barHeight, middleOf } from "./rows.js";
import { AXIS_HEIGHT, GUTTER } from "./scene.js";
import { Shares, USES, WAITING, useOf } from "./shares.js";
import { firstEndingAfter, inWindow } from "./stretches.js";

/** @typedef {(use: number, path: number, waitKind?: number) => number[]} Palette */

const LETTER_WIDTH = 6.3;
const FEWEST_LETTERS = 5;
const LABELLED_ROW = 13;
const EMPTY = [244, 245, 247];

const laneCanvas = document.createElement("canvas");

/**
 * @param {Scene} scene
 * @param {boolean} isGuilty Whether it is for the finding's rank. Elsewhere the blame is paler.
 * @returns {Palette}
 */
function paletteOf({ trace, blamed, blamesGaps, found, layers }, isGuilty) {
  /** @type {(use: number, path: number, waitKind: number) => string} */
  const colourOf = (use, path, waitKind) => {
    if (isGuilty && (path < 0 ? blamesGaps : blamed[path])) return COLOURS.blamed;
    if (use === WAITING && layers.has("waits")) return waitColour(trace.waitKinds[waitKind]);
    if (path < 0) return COLOURS.work;
    const { name, isWork } = trace.paths[path];
    return blamed[path] ? COLOURS.blamedElsewhere : routineColour(name, isWork);
  };
  /** @type {number[][]} */
  const known = [];
  const slots = USES + trace.waitKinds.length;
  return (use, path, waitKind = -1) =>
    (known[(path + 1) * slots + use + waitKind + 1] ??= channels(
      colourOf(use, path, waitKind),
      !!found && !found[path],
    ));
}

/**
 * Where calls are much shorter than a pixel, each pixel's shares are stacked. Elsewhere they are
 * mixed, which only softens the edges of calls.
 * @param {ImageData} image
 * @param {Row} row
 * @param {Shares} shares
 * @param {Palette} palette
 * @param {boolean} isStacked
 */
function paintRow({ data, width }, row, { share, path, waitKind }, palette, isStacked) {
  const [top, height] = [row.top - AXIS_HEIGHT, barHeight(row)];
  const lines = isStacked ? height : 1;
  for (let pixel = 0; pixel < width; pixel++) {
    const at = pixel * USES;
    const first = share[at] * lines;
    const second = first + share[at + 1] * lines;
    const third = second + share[at + 2] * lines;
    const a = first > 0 ? palette(0, path[at]) : EMPTY;
    const b = second > first ? palette(1, path[at + 1]) : EMPTY;
    const c = third > second ? palette(2, path[at + 2], waitKind[pixel]) : EMPTY;
    for (let line = 0; line < lines; line++) {
      const toA = Math.max(0, Math.min(1, first - line));
      const toB = Math.max(0, Math.min(1, second - line));
      const toC = Math.max(0, Math.min(1, third - line));
      const out = ((top + height - 1 - line) * width + pixel) * 4;
      for (let i = 0; i < 3; i++) {
        data[out + i] = a[i] * toA + b[i] * (toB - toA) + c[i] * (toC - toB) + EMPTY[i] * (1 - toC);
      }
      data[out + 3] = 255;
    }
  }
  const bottom = (top + height - 1) * width * 4;
  for (let line = lines; line < height; line++) {
    data.copyWithin(bottom - line * width * 4, bottom, bottom + width * 4);
  }
}

/**
 * Names the calls that are wide enough, and parts them from their neighbours.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Row} row
 * @param {Palette} palette
 */
function labelRow(context, scene, row, palette) {
  const { trace, x, pixelTime } = scene;
  for (const piece of scene.pieces.filter(({ tile }) => tile.isExact)) {
    for (const stretch of inWindow(piece.tile.events(row.lane).stretches, piece)) {
      const { start, end, call } = stretch;
      if (!call || end - start < 8 * pixelTime) continue;
      const [left, right] = [Math.max(x(start), GUTTER), Math.min(x(end), scene.width)];
      if (start === call.start && start > scene.from) {
        context.fillStyle = "#ffffff80";
        context.fillRect(left, row.top, 1, barHeight(row));
      }
      const letters = Math.floor((right - left - 8) / LETTER_WIDTH);
      if (letters < FEWEST_LETTERS || scene.found?.[call.path] === false) continue;
      context.fillStyle = inkOn(palette(useOf(trace, stretch), call.path, stretch.wait?.kind));
      const name = shortened(trace.paths[call.path].name, letters);
      context.fillText(name, left + 4, middleOf(row) + 0.5, right - left - 6);
    }
  }
}

/**
 * A summary stands for any number.
 * @param {number} lane
 * @param {Scene["pieces"]} pieces
 */
function stretchCount(lane, pieces) {
  return pieces.reduce((count, { tile, from, to }) => {
    if (!tile.isExact) return Infinity;
    const { stretches } = tile.events(lane);
    return count + firstEndingAfter(stretches, to) - firstEndingAfter(stretches, from);
  }, 0);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintLanes(context, scene) {
  const { pixels, pieces, rows } = scene;
  const image = new ImageData(pixels, scene.height - AXIS_HEIGHT);
  const shares = new Shares(scene.trace, scene, pixels);
  const [guilty, innocent] = [paletteOf(scene, true), paletteOf(scene, false)];
  const paletteFor = (/** @type {Row} */ row) =>
    scene.isGuilty(scene.trace.lanes[row.lane].rank) ? guilty : innocent;
  const isStacked = rows.some(({ lane }) => stretchCount(lane, pieces) > 2 * pixels);
  for (const row of rows) {
    shares.measure(row.lane, pieces);
    paintRow(image, row, shares, paletteFor(row), isStacked);
  }
  [laneCanvas.width, laneCanvas.height] = [image.width, image.height];
  laneCanvas.getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(laneCanvas, GUTTER, AXIS_HEIGHT);
  context.textAlign = "left";
  for (const row of rows)
    if (row.height >= LABELLED_ROW) labelRow(context, scene, row, paletteFor(row));
}
