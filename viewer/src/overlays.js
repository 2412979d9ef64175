// What is drawn over the lanes: messages, the critical path, and the marks of a finding or a pick.

/** @import { Interval } from "./decode.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Row } from "./rows.js" */
import { COLOURS } from "./colours.js";
import { clamp } from "./dom.js";
import { shortened } from "./format.js";
import { laneText, lookAt } from "./look.js";
import { exchangesOf } from "./messages.js";
import { barHeight, middleOf } from "./rows.js";
import { AXIS_HEIGHT, GUTTER, rowFor } from "./scene.js";
import { inWindow } from "./stretches.js";

/** More messages than one to this many pixels would hide the lanes. */
const PIXELS_PER_MESSAGE = 3;

/**
 * The events of each row in each exact tile in view.
 * @param {Scene} scene
 */
function eventsInView({ pieces, rows }) {
  return pieces
    .filter(({ tile }) => tile.isExact)
    .flatMap((piece) => rows.map((row) => ({ piece, row, events: piece.tile.events(row.lane) })));
}

/**
 * Adds an arrow to the context's path.
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} points The tail's x and y, and the head's.
 */
function addArrow(context, [x0, y0, x1, y1]) {
  const angle = Math.atan2(y1 - y0, x1 - x0);
  context.moveTo(x0, y0);
  context.lineTo(x1, y1);
  for (const turn of [-0.45, 0.45]) {
    context.moveTo(x1, y1);
    context.lineTo(x1 - 6 * Math.cos(angle + turn), y1 - 6 * Math.sin(angle + turn));
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @returns {boolean} Whether there was room for them.
 */
export function paintMessages(context, scene) {
  const { x, pixels, pieces } = scene;
  const arrows = [];
  for (const { piece, row, events } of eventsInView(scene)) {
    for (const { start, end, to, isBackward } of events.messages) {
      if (start >= piece.to) break;
      // A message that reaches across tiles is in each of them.
      if (end < piece.from || (start < piece.from && piece !== pieces[0])) continue;
      const receiver = rowFor(scene, to);
      const [sent, received] = isBackward ? [end, start] : [start, end];
      if (receiver) arrows.push([x(sent), middleOf(row), x(received), middleOf(receiver)]);
      if (arrows.length * PIXELS_PER_MESSAGE > pixels) return false;
    }
  }
  context.beginPath();
  for (const arrow of arrows) addArrow(context, arrow);
  context.lineWidth = 1;
  context.strokeStyle = `${COLOURS.ink}${arrows.length > 60 ? "55" : "99"}`;
  context.stroke();
  return pieces.every(({ tile }) => tile.isExact);
}

/**
 * A line through the lanes. In a summary it is as dark as the lane's share of the path.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintCriticalPath(context, scene) {
  const { x, rows, pixels } = scene;
  // Below the names, where a row has them.
  const lineOf = (/** @type {Row} */ row) => Math.max(middleOf(row), row.top + barHeight(row) - 3);
  context.fillStyle = COLOURS.ink;
  for (const piece of scene.pieces.filter(({ tile }) => !tile.isExact)) {
    for (const row of rows) {
      for (const { start, end, critical } of inWindow(piece.tile.runs(row.lane), piece)) {
        if (critical === 0) continue;
        const [left, right] = [x(Math.max(start, piece.from)), x(Math.min(end, piece.to))];
        context.globalAlpha = critical;
        context.fillRect(left, lineOf(row) - 1.5, right - left, 3);
      }
    }
  }
  context.globalAlpha = 1;
  const legs = eventsInView(scene)
    .flatMap(({ piece, row, events }) => inWindow(events.legs, piece).map((leg) => ({ leg, row })))
    .sort((a, b) => a.leg.start - b.leg.start);
  const isJoined = legs.length < pixels;
  legs.forEach(({ leg, row }, place) => {
    const [left, y, before] = [x(leg.start), lineOf(row), legs[place - 1]];
    context.fillRect(left, y - 1.5, x(leg.end) - left, 3);
    if (isJoined && before?.leg.end === leg.start) {
      context.fillRect(left - 0.75, y, 1.5, lineOf(before.row) - y);
    }
  });
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {Row} row
 * @param {Interval} interval
 */
function addOutline(context, { x }, row, { start, end }) {
  const width = Math.max(x(end) - x(start), 4);
  context.rect((x(start) + x(end) - width) / 2, row.top, width, barHeight(row));
}

/**
 * Strokes the context's path so that it shows on any colour.
 * @param {CanvasRenderingContext2D} context
 * @param {string} colour
 */
function strokeClearly(context, colour) {
  context.lineWidth = 3.5;
  context.strokeStyle = "#ffffffcc";
  context.stroke();
  context.lineWidth = 1.75;
  context.strokeStyle = colour;
  context.stroke();
}

/**
 * Outlines and names the finding's late call, and points from it to the waits that it ends.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintLateCall(context, scene) {
  const { trace, finding, x, lateLane: lane } = scene;
  if (!finding || finding.LateStart === null) return;
  const start = finding.LateStart - trace.origin;
  const end = finding.LateEnd === null ? trace.root.to : finding.LateEnd - trace.origin;
  const home = rowFor(scene, lane);
  if (!home || end < scene.from || start > scene.to) return;

  context.beginPath();
  addOutline(context, scene, home, { start, end });
  const isIt = (/** @type {number} */ time) => Math.abs(time - start) <= 2 * trace.tick;
  for (const { row, events } of scene.layers.has("waits") ? eventsInView(scene) : []) {
    const wait = events.waits.find(({ cause, late }) => cause === lane && late && isIt(late.start));
    if (!wait || row.height < 8 || x(wait.end) - x(wait.start) < 4) continue;
    addOutline(context, scene, row, wait);
    addArrow(context, [x(wait.end), middleOf(home), x(wait.end), middleOf(row)]);
  }
  strokeClearly(context, COLOURS.ink);

  const kind = finding.LateEnd === null ? "never ends" : "late";
  const text = `${kind}: ${shortened(finding.LateRoutine ?? "", 28)} on ${laneText(trace, lane)}`;
  const width = context.measureText(text).width + 10;
  const fitsRight = x(end) + 8 + width < scene.width;
  const left = clamp(fitsRight ? x(end) + 8 : x(start) - 8 - width, GUTTER, scene.width - width);
  const y = clamp(middleOf(home), AXIS_HEIGHT + 9, scene.height - 9);
  context.fillStyle = COLOURS.ink;
  context.fillRect(left, y - 9, width, 18);
  context.fillStyle = COLOURS.paper;
  context.textAlign = "left";
  context.fillText(text, left + 5, y + 0.5);
}

/**
 * Outlines what the user has picked with its messages and, for a wait, the call that it waits for.
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 */
export function paintPick(context, scene) {
  const { pick, x } = scene;
  const row = pick && rowFor(scene, pick.lane);
  if (!row) return;
  const { stretch, run } = lookAt(scene, pick);
  context.beginPath();
  addOutline(context, scene, row, stretch ?? run ?? { start: pick.time, end: pick.time });
  const wait = stretch?.wait;
  const cause = wait && rowFor(scene, wait.cause);
  if (wait && cause) {
    if (wait.late) addOutline(context, scene, cause, wait.late);
    addArrow(context, [x(wait.end), middleOf(cause), x(wait.end), middleOf(row)]);
  }
  for (const { send, receive } of exchangesOf(scene.trace, pick.lane, stretch)) {
    const [tail, head] = [send, receive].map(({ lane }) => rowFor(scene, lane));
    if (tail && head)
      addArrow(context, [x(send.time), middleOf(tail), x(receive.time), middleOf(head)]);
  }
  strokeClearly(context, COLOURS.accent);
}
