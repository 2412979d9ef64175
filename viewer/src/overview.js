// The strip above the timeline: all threads over the whole time, and the window in view.

/** @import { Scene } from "./scene.js" */
/** @import { Trace } from "./tiles.js" */
import { scaleLinear } from "d3-scale";
import { COLOURS } from "./colours.js";
import { clearedContext } from "./dom.js";
import { findings } from "./findings.js";
import { GUTTER, showWindow, windowInView } from "./scene.js";
import { Shares, USES, WORK } from "./shares.js";

const OVERVIEW_COLUMNS = 400;
const OVERVIEW_TOP = 14;
const OVERVIEW_HEIGHT = 34;
/** A shorter drag is a click. */
const SHORTEST_DRAG = 4;

/**
 * The mean shares of all lanes over time, and how much each lane computes in the measured span.
 * @param {Trace} trace
 */
export function surveyTrace(trace) {
  const { root, lanes, measured } = trace;
  const shares = new Shares(trace, root, OVERVIEW_COLUMNS);
  const mean = new Float32Array(shares.share.length);
  const [first, last] = measured.map((time) => (time - root.from) * shares.perSecond * USES);
  const work = lanes.map((_, lane) => {
    shares.measure(lane, [{ tile: root, from: root.from, to: root.to }]);
    let own = 0;
    for (let at = 0; at < mean.length; at++) {
      mean[at] += shares.share[at] / lanes.length;
      if (at % USES === WORK && at >= first - USES && at <= last) own += shares.share[at];
    }
    return own;
  });
  return { mean, work };
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @param {Float32Array} mean
 */
export function paintOverview(canvas, { trace, width, pixels, from, to, layers }, mean) {
  const { root } = trace;
  const bottom = OVERVIEW_TOP + OVERVIEW_HEIGHT;
  const context = clearedContext(canvas, width, bottom + 6);
  const x = scaleLinear([root.from, root.to], [GUTTER, GUTTER + pixels]);
  const colours = [
    COLOURS.work,
    COLOURS.runtime,
    layers.has("waits") ? COLOURS.wait : COLOURS.runtime,
  ];
  const edge = (/** @type {number} */ column) =>
    GUTTER + Math.round((column * pixels) / OVERVIEW_COLUMNS);
  for (let column = 0; column < OVERVIEW_COLUMNS; column++) {
    let y = bottom;
    colours.forEach((colour, use) => {
      const height = mean[column * USES + use] * OVERVIEW_HEIGHT;
      y -= height;
      context.fillStyle = colour;
      context.fillRect(edge(column), y, edge(column + 1) - edge(column), height);
    });
  }
  const [left, right] = [x(from), Math.max(x(to), x(from) + 2)];
  context.fillStyle = "#ffffff99";
  context.fillRect(GUTTER, OVERVIEW_TOP, left - GUTTER, OVERVIEW_HEIGHT);
  context.fillRect(right, OVERVIEW_TOP, width - right, OVERVIEW_HEIGHT);
  context.strokeStyle = COLOURS.accent;
  context.lineWidth = 2;
  context.strokeRect(left + 1, OVERVIEW_TOP, right - left - 2, OVERVIEW_HEIGHT);

  context.fillStyle = COLOURS.accent;
  for (const piece of root.isExact ? [] : trace.exact) {
    context.fillRect(x(piece.from), bottom + 3, Math.max(x(piece.to) - x(piece.from), 1), 3);
  }
  context.fillStyle = COLOURS.ink;
  context.textAlign = "center";
  findings.forEach(({ Start, LateStart }, place) => {
    const time = (LateStart ?? Start ?? NaN) - trace.origin;
    if (time >= root.from && time <= root.to)
      context.fillText(`\u25be${place + 1}`, x(time) + 3, 7);
  });
  context.fillStyle = COLOURS.muted;
  context.textAlign = "right";
  context.fillText("all", GUTTER - 7, OVERVIEW_TOP + OVERVIEW_HEIGHT / 2);
}

/**
 * A click centres the window there. A drag moves it if it starts inside, and else draws a new one.
 * @param {HTMLCanvasElement} canvas
 * @param {Trace} trace
 */
export function steerByOverview(canvas, trace) {
  const { root } = trace;
  const timeOf = (/** @type {PointerEvent} */ { offsetX }) =>
    scaleLinear([GUTTER, canvas.clientWidth], [root.from, root.to])(offsetX);
  canvas.addEventListener("pointerdown", (down) => {
    const [{ from, to }, grabbed] = [windowInView(trace), timeOf(down)];
    const isMove = from <= grabbed && grabbed <= to && to - from < (root.to - root.from) / 2;
    const isDrag = (/** @type {PointerEvent} */ event) =>
      Math.abs(event.offsetX - down.offsetX) >= SHORTEST_DRAG;
    const shift = (/** @type {number} */ by) => showWindow(trace, { from: from + by, to: to + by });
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (event) => {
      const time = timeOf(event);
      if (!isDrag(event)) return;
      if (isMove) shift(time - grabbed);
      else showWindow(trace, { from: Math.min(time, grabbed), to: Math.max(time, grabbed) });
    };
    canvas.onpointerup = (event) => isDrag(event) || shift(grabbed - (from + to) / 2);
    canvas.onlostpointercapture = () => (canvas.onpointermove = canvas.onpointerup = null);
  });
}
