// The phases and iterations, as bands above the lanes.

/** @import { Interval } from "./decode.js" */
/** @import { Scene } from "./scene.js" */
import { COLOURS } from "./colours.js";
import { readRows } from "./dom.js";
import { AXIS_HEIGHT, GUTTER } from "./scene.js";

const PHASE_TOP = 22;
const ITERATION_TOP = 38;
const BAND_HEIGHT = 15;
const NARROWEST_ITERATION = 4;

/** @type {{Phase: string, Start: number, End: number}[]} */
const phases = readRows("phases");

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {number} top
 * @param {string} heading
 * @param {(Interval & {labels: string[], isOdd: boolean})[]} bands Each gets the first of its
 *   labels that fits inside it.
 */
function paintBands(context, { x, width }, top, heading, bands) {
  const middle = top + BAND_HEIGHT / 2 + 0.5;
  context.textAlign = "left";
  for (const { start, end, labels, isOdd } of bands) {
    const [left, right] = [Math.max(x(start), GUTTER), Math.min(x(end), width)];
    if (right <= left) continue;
    context.fillStyle = isOdd ? "#dde1e8" : "#eef0f4";
    context.fillRect(left, top, right - left, BAND_HEIGHT);
    context.fillStyle = COLOURS.muted;
    const label = labels.find((text) => context.measureText(text).width + 4 <= right - left);
    if (label) context.fillText(label, left + 3, middle);
  }
  context.textAlign = "right";
  context.fillStyle = COLOURS.muted;
  context.fillText(heading, GUTTER - 7, middle, GUTTER - 8);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintPhases(context, scene) {
  const { origin } = scene.trace;
  const bands = phases.map(({ Phase, Start, End }, place) => ({
    start: Start - origin,
    end: End - origin,
    labels: [Phase],
    isOdd: place % 2 === 1,
  }));
  if (bands.length > 0) paintBands(context, scene, PHASE_TOP, "phase", bands);
}

/** @param {Scene} scene */
function iterationsInView({ pieces, from, to }) {
  const all = pieces.flatMap(({ tile }) => tile.iterations());
  const shown = all.filter(({ start, end }) => end > from && start < to);
  return [...new Map(shown.map((iteration) => [iteration.number, iteration])).values()];
}

/**
 * @param {Scene} scene
 * @param {number} time
 * @returns {[string, string | false][]} The phase and the iteration at that time.
 */
export function bandsAt(scene, time) {
  const instant = time + scene.trace.origin;
  const phase = phases.find(({ Start, End }) => Start <= instant && instant < End);
  const iteration = iterationsInView(scene).find(({ start, end }) => start <= time && time < end);
  return [
    ["Phase", phase?.Phase ?? false],
    ["Iteration", iteration !== undefined && String(iteration.number)],
  ];
}

/**
 * Narrow iterations share a band, so that a label never lies over another iteration.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @returns {boolean} Whether there was room for them.
 */
export function paintIterations(context, scene) {
  const { pieces, from, pixels, height, x } = scene;
  const shown = iterationsInView(scene);
  if (shown.length * NARROWEST_ITERATION > pixels) return false;
  const size = [1, 5, 10].find((step) => step * pixels > (step > 1 ? 60 : 30) * shown.length) ?? 20;
  /** @type {Map<number, typeof shown>} */
  const groups = new Map();
  for (const iteration of shown) {
    const group = Math.floor((iteration.number - 1) / size);
    groups.set(group, [...(groups.get(group) ?? []), iteration]);
  }
  const bands = [...groups].map(([group, members]) => {
    const [first, last] = [members[0], members[members.length - 1]];
    const label = first === last ? String(first.number) : `${first.number}\u2013${last.number}`;
    return { start: first.start, end: last.end, labels: [label], isOdd: group % 2 === 0 };
  });
  if (bands.length > 0) paintBands(context, scene, ITERATION_TOP, "iteration", bands);
  context.fillStyle = "#1c233026";
  for (const { start } of bands.filter((band) => band.start > from)) {
    context.fillRect(x(start), AXIS_HEIGHT, 1, height - AXIS_HEIGHT);
  }
  return shown.length > 0 || pieces.every(({ tile }) => tile.isExact);
}

/**
 * Marks the iteration at which the finding sets in.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintOnset(context, { finding, trace, x, width, height }) {
  const left = x((finding?.Onset ?? NaN) - trace.origin);
  if (!(left >= GUTTER && left <= width)) return;
  const text = `sets in: iteration ${finding?.Iteration}`;
  const room = context.measureText(text).width + 10;
  const start = Math.min(left, width - room);
  context.fillStyle = COLOURS.onset;
  context.fillRect(left - 1, PHASE_TOP, 3, height - PHASE_TOP);
  context.fillRect(start, PHASE_TOP, room, BAND_HEIGHT);
  context.fillStyle = COLOURS.paper;
  context.textAlign = "left";
  context.fillText(text, start + 5, PHASE_TOP + BAND_HEIGHT / 2 + 0.5);
}
