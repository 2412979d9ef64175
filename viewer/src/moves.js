// The ways to move about the timeline, whether by pointer, key or button.

/** @import { Spot } from "./look.js" */
/** @import { Row } from "./rows.js" */
/** @import { Scene } from "./scene.js" */
import { adjust, navigate } from "./address.js";
import { clamp } from "./dom.js";
import { lookAt } from "./look.js";
import { exchangesOf, otherEnd } from "./messages.js";
import { MOST_OPEN_LANES, listSetting, rowFor, showWindow, windowText } from "./scene.js";
import { firstEndingAfter } from "./stretches.js";

/**
 * @param {Scene} scene
 * @param {number} factor Above 1 zooms in, around the pick if that is in view.
 */
export function zoomBy({ trace, from, to, pick }, factor) {
  const fixed = pick && from < pick.time && pick.time < to ? pick.time : (from + to) / 2;
  showWindow(trace, { from: fixed - (fixed - from) / factor, to: fixed + (to - fixed) / factor });
}

/**
 * @param {Scene} scene
 * @param {number} windows
 */
export function panBy({ trace, from, to }, windows) {
  showWindow(trace, { from: from + (to - from) * windows, to: to + (to - from) * windows });
}

/**
 * Moves the range of ranks by its own length.
 * @param {Scene} scene
 * @param {number} direction
 */
export function pageRanks({ trace: { lanes }, rows }, direction) {
  const [first, last] = [rows[0].ranks[0], rows[rows.length - 1].ranks[1]];
  const [least, most] = [lanes[0].rank - first, lanes[lanes.length - 1].rank - last];
  const shift = clamp(direction * (last - first + 1), least, most);
  adjust({ first: first + shift, last: last + shift });
}

export function resetView() {
  adjust({
    from: null,
    to: null,
    first: null,
    last: null,
    group: null,
    trail: null,
    lane: null,
    at: null,
  });
}

/**
 * Picks a spot, and brings it into view.
 * @param {Scene} scene
 * @param {Spot} spot
 * @param {number} length Of the window.
 */
export function pickSpot(scene, { lane, time }, length = scene.to - scene.from) {
  const { trace, from, to } = scene;
  const stays = from <= time && time <= to && length === to - from;
  const window = stays ? {} : windowText(trace, { from: time - length / 2, to: time + length / 2 });
  adjust({ section: "timeline", lane, at: trace.origin + time, ...window });
}

/**
 * @param {Scene} scene
 * @param {number} step Rows down.
 */
export function pickRow(scene, step) {
  const { rows, pick, from, to } = scene;
  const current = pick && rowFor(scene, pick.lane);
  const row = rows[current ? clamp(rows.indexOf(current) + step, 0, rows.length - 1) : 0];
  const isInView = pick && from <= pick.time && pick.time <= to;
  pickSpot(scene, { lane: row.lane, time: isInView ? pick.time : (from + to) / 2 });
}

/**
 * Picks the next call on the picked lane, or the previous one.
 * @param {Scene} scene
 * @param {1 | -1} direction
 */
export function pickNeighbour(scene, direction) {
  const { pick, trace, pixelTime } = scene;
  if (!pick) return pickRow(scene, 0);
  const { tile, stretch, run } = lookAt(scene, pick);
  if (!tile) return;
  const items = tile.isExact ? tile.events(pick.lane).stretches : tile.runs(pick.lane);
  const isOnOne = Boolean(stretch ?? run);
  const next = items[firstEndingAfter(items, pick.time) + (direction < 0 ? -1 : Number(isOnOne))];
  const beyond = direction < 0 ? tile.from - pixelTime : tile.to + pixelTime;
  const time = next ? (next.start + next.end) / 2 : clamp(beyond, trace.root.from, trace.root.to);
  pickSpot(scene, { lane: pick.lane, time });
}

/**
 * Gives a lane a row, if it is folded, shares one or is out of the range of ranks.
 * @param {Scene} scene
 * @param {number} lane
 */
export function revealLane(scene, lane) {
  if (scene.rowOfLane.has(lane)) return;
  const { rank, busy } = scene.trace.lanes[lane];
  const row = rowFor(scene, lane);
  if (row?.fold === "folded") return toggleRow(row);
  const reach = busy ? 8 : 0;
  const threads = scene.trace.lanes.filter((own) => own.rank === rank).length;
  // With few enough lanes in view, threads start unfolded.
  const toggled = !busy && threads > MOST_OPEN_LANES ? rank : null;
  adjust({ first: Math.max(0, rank - reach), last: rank + reach, group: null, toggled });
}

/**
 * Picks a spot on another lane. The browser's back button returns from there.
 * @param {Scene} scene
 * @param {Spot} spot
 */
export function jumpTo(scene, spot) {
  navigate({ section: "timeline" });
  revealLane(scene, spot.lane);
  pickSpot(scene, spot);
}

/**
 * Picks the call that the picked wait is for. From any other call it follows a message.
 * @param {Scene} scene
 */
export function followPick(scene) {
  const { trace, pick } = scene;
  if (!pick) return;
  const { stretch } = lookAt(scene, pick);
  const wait = stretch?.wait;
  if (wait && wait.cause >= 0) {
    const time = wait.late ? wait.late.start + trace.tick / 2 : wait.end - trace.tick / 2;
    return jumpTo(scene, { lane: wait.cause, time });
  }
  const [exchange] = exchangesOf(trace, pick.lane, stretch);
  if (exchange) jumpTo(scene, otherEnd(trace, exchange));
}

/**
 * Spreads out the ranks that share a row, or folds or unfolds a rank's threads.
 * @param {Row} row
 */
export function toggleRow({ ranks: [first, last], fold }) {
  if (first < last) return navigate({ section: "timeline", first, last });
  if (fold === "none") return;
  const toggled = listSetting("toggled");
  if (!toggled.delete(String(first))) toggled.add(String(first));
  adjust({ toggled: [...toggled].join(",") || null });
}
