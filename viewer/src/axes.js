// The timeline's frame: times above, and ranks at the left.

/** @import { Scene } from "./scene.js" */
import { scaleLinear } from "d3-scale";
import { COLOURS } from "./colours.js";
import { formatInstant } from "./format.js";
import { barHeight, middleOf, threadName } from "./rows.js";
import { AXIS_HEIGHT, GUTTER } from "./scene.js";

const TICK_SPACING = 130;
const LABEL_HEIGHT = 12;
const FOLD_SIGNS = { none: "", folded: "\u25b8", open: "\u25be", thread: "" };

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintTimeAxis(context, { trace, from, to, pixels, width, x }) {
  const scale = scaleLinear([from + trace.labelOffset, to + trace.labelOffset], [0, 1]);
  const ticks = scale.ticks(Math.max(2, pixels / TICK_SPACING));
  const step = ticks.length > 1 ? ticks[1] - ticks[0] : (to - from) / 10;
  const largest = Math.max(...scale.domain().map(Math.abs));
  context.textAlign = "left";
  let free = 0;
  for (const tick of ticks) {
    const left = Math.round(x(tick - trace.labelOffset));
    const label = formatInstant(tick, step * 1.01, largest);
    const right = left + 4 + context.measureText(label).width;
    context.fillStyle = COLOURS.line;
    context.fillRect(left, 4, 1, AXIS_HEIGHT - 4);
    if (left < free || right > width) continue;
    context.fillStyle = COLOURS.muted;
    context.fillText(label, left + 4, 11);
    free = right + 4;
  }
}

/**
 * Labels as many rows as have room, and the marked ones in any case.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintRanks(context, { trace, rows }) {
  const marked = rows.filter((row) => row.isMarked).map(middleOf);
  let free = 0;
  for (const row of rows) {
    const y = middleOf(row);
    const isCrowded = y < free || marked.some((other) => Math.abs(other - y) < LABEL_HEIGHT + 2);
    if (isCrowded && !row.isMarked) continue;
    free = y + LABEL_HEIGHT + (row.height < LABEL_HEIGHT ? 4 : 0);
    if (row.isMarked) {
      context.fillStyle = COLOURS.blamed;
      context.fillRect(0, row.top, GUTTER - 3, barHeight(row));
    }
    const isThread = row.fold === "thread";
    context.fillStyle = isThread ? COLOURS.muted : COLOURS.ink;
    context.textAlign = "right";
    const label = isThread ? threadName(trace.lanes[row.lane]) : `rank ${row.ranks[0]}`;
    context.fillText(label, GUTTER - 7, y + 0.5, GUTTER - (row.fold === "none" ? 8 : 17));
    context.textAlign = "left";
    context.fillText(FOLD_SIGNS[row.fold], 3, y);
  }
}
