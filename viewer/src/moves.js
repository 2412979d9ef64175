// The ways to move about the timeline, whether by pointer, key or button.

/** @import { Spot } from "./look.js" */
/** @import { Row } from "./rows.js" */
/** @import { Scene } from "./scene.js" */
import { adjust, navigate, setting } from "./address.js";
import { clamp } from "./dom.js";
import { lookAt } from "./look.js";
import { pathsNamed } from "./paths.js";
import { listSetting, rowFor, showWindow, windowText } from "./scene.js";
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
  adjust({ from: null, to: null, first: null, last: null, lane: null, at: null });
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
 * Picks what the other thread did just before the picked wait ended.
 * @param {Scene} scene
 */
export function followWait(scene) {
  const { trace, pick, rowOfLane } = scene;
  const wait = pick && lookAt(scene, pick).stretch?.wait;
  if (!wait || wait.cause < 0) return;
  if (!rowOfLane.has(wait.cause)) {
    const { rank, busy } = trace.lanes[wait.cause];
    const row = rowFor(scene, wait.cause);
    if (row?.fold === "folded") toggleRow(row);
    else navigate({ first: busy ? Math.max(0, rank - 8) : rank, last: busy ? rank + 8 : rank });
  }
  pickSpot(scene, { lane: wait.cause, time: (wait.start + 3 * wait.end) / 4 });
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

/**
 * Picks the next call, on any row, of a routine that the search finds; after the last, the first.
 * @param {Scene} scene
 */
export function pickNextFound(scene) {
  const { trace, rows, pick, from, to } = scene;
  const named = pathsNamed(trace.paths, setting("find") ?? "");
  for (const after of [pick?.time ?? from, -Infinity]) {
    for (const { tile } of trace.exact.filter((piece) => piece.to > after)) {
      const [first] = rows
        .flatMap(({ lane }) => {
          const stretch = tile
            .events(lane)
            .stretches.find(({ call }) => call && named[call.path] && call.start > after);
          return stretch ? [{ lane, ...stretch }] : [];
        })
        .sort((a, b) => a.start - b.start);
      if (!first) continue;
      const length = Math.min(to - from, 50 * (first.end - first.start));
      return pickSpot(scene, { lane: first.lane, time: (first.start + first.end) / 2 }, length);
    }
  }
}
