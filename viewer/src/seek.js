// Finds the calls that a search or a link asks for, and brings one into view.

/** @import { Interval } from "./decode.js" */
/** @import { Scene, TimeWindow } from "./scene.js" */
/** @import { Trace } from "./tiles.js" */
import { adjust, setting } from "./address.js";
import { pickSpot, revealLane } from "./moves.js";
import { showWindow } from "./scene.js";
import { WORK } from "./shares.js";
import { inWindow } from "./stretches.js";

/** @typedef {Interval & {lane: number}} Hit */
/** @typedef {(path: number) => boolean} PathTest The path -1 is the time outside any call. */

/** A call that is landed on has at least this share of the window. */
const LEAST_WIDTH = 1 / 40;

/**
 * The hits in each part of a window, in time order. Where the page has only summaries, those count.
 * @param {Trace} trace
 * @param {number[]} lanes
 * @param {TimeWindow} window
 * @param {PathTest} isWanted
 * @returns {Generator<Hit[]>}
 */
function* hitsByTile({ root }, lanes, { from, to }, isWanted) {
  for (const piece of root.pieces(from, to, 0)) {
    const { tile } = piece;
    /** @type {(lane: number) => Interval[]} */
    const onLane = (lane) =>
      tile.isExact
        ? inWindow(tile.events(lane).stretches, piece).filter(({ call }) =>
            isWanted(call?.path ?? -1),
          )
        : inWindow(tile.runs(lane), piece).filter(({ shares, paths }) =>
            paths.some(
              (path, use) => shares[use] > 0 && (path >= 0 || use === WORK) && isWanted(path),
            ),
          );
    yield lanes.flatMap((lane) => onLane(lane).map(({ start, end }) => ({ lane, start, end })));
  }
}

/**
 * Picks the next call that the search finds, on any thread; after the last, the first.
 * @param {Scene} scene
 */
export function pickNextFound(scene) {
  const { trace, named, pick, from, to } = scene;
  if (!named) return;
  const lanes = trace.lanes.map((_, lane) => lane);
  for (const after of [pick?.time ?? from, -Infinity]) {
    const window = { from: after, to: Infinity };
    for (const hits of hitsByTile(trace, lanes, window, (path) => named[path])) {
      const later = hits.filter(({ start }) => start > after || (!pick && start === after));
      if (later.length === 0) continue;
      const first = later.reduce((a, b) => (b.start < a.start ? b : a));
      revealLane(scene, first.lane);
      const length = Math.min(to - from, (first.end - first.start) / LEAST_WIDTH);
      return pickSpot(scene, { lane: first.lane, time: (first.start + first.end) / 2 }, length);
    }
  }
}

/**
 * Makes sure that something which the finding blames can be seen.
 * @param {Scene} scene
 */
function showBlamed(scene) {
  const { trace, blamed, blamesGaps, isGuilty, from, to } = scene;
  const lanes = trace.lanes.flatMap(({ rank }, lane) => (isGuilty(rank) ? [lane] : []));
  /** @type {PathTest} */
  const isBlamed = (path) => (path < 0 ? blamesGaps : blamed[path]);
  for (const window of [{ from, to }, trace.root]) {
    const length = (/** @type {Hit} */ { start, end }) =>
      Math.min(end, window.to) - Math.max(start, window.from);
    for (const hits of hitsByTile(trace, lanes, window, isBlamed)) {
      if (hits.length === 0) continue;
      const hit = hits.reduce((a, b) => (length(b) > length(a) ? b : a));
      revealLane(scene, hit.lane);
      if (window.from === from && length(hit) >= (LEAST_WIDTH / 4) * (to - from)) return;
      const half = Math.min(to - from, (hit.end - hit.start) / LEAST_WIDTH) / 2;
      const middle = (hit.start + hit.end) / 2;
      return showWindow(trace, { from: middle - half, to: middle + half });
    }
  }
}

/**
 * A link says in `seek` what it promises. Only the timeline can work out where that is.
 * @param {Scene} scene
 */
export function followSeek(scene) {
  const wanted = setting("seek");
  if (wanted === null) return;
  adjust({ seek: null });
  if (wanted === "path") pickNextFound(scene);
  else showBlamed(scene);
}
