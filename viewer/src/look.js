// What a thread does at an instant, and that in words.

/** @import { Run } from "./decode.js" */
/** @import { Scene } from "./scene.js" */
/** @import { Stretch } from "./stretches.js" */
/** @import { Tile, Trace } from "./tiles.js" */
import { element, factList } from "./dom.js";
import { formatBytes, formatInstant, formatPercent, formatSeconds, shortened } from "./format.js";
import { bandsAt } from "./bands.js";
import { exchangesOf } from "./messages.js";
import { threadName } from "./rows.js";
import { lineage } from "./paths.js";
import { firstEndingAfter } from "./stretches.js";

/** @typedef {{lane: number, time: number}} Spot */
/** @typedef {[string, string | null | false]} Fact */

const NO_CALL = "outside the recorded calls";
const USE_NAMES = ["Computing", "MPI or runtime", "Waiting"];
const MOST_CALLERS = 8;
const MOST_MESSAGES = 3;

/**
 * @param {Scene} scene
 * @param {Spot} spot
 * @returns {{tile?: Tile, stretch?: Stretch, run?: Run}}
 */
export function lookAt({ trace, pixelTime }, { lane, time }) {
  const tile = trace.root.pieces(time, time + pixelTime, pixelTime)[0]?.tile;
  if (!tile) return {};
  /** @type {<T extends Stretch | Run>(items: T[]) => T | undefined} */
  const covering = (items) => {
    const item = items[firstEndingAfter(items, time)];
    return item?.start <= time ? item : undefined;
  };
  if (tile.isExact) return { tile, stretch: covering(tile.events(lane).stretches) };
  return { tile, run: covering(tile.runs(lane)) };
}

/**
 * @param {Trace} trace
 * @param {number} lane
 */
export function laneText({ lanes }, lane) {
  const { rank } = lanes[lane];
  const hasThreads = lanes[lane - 1]?.rank === rank || lanes[lane + 1]?.rank === rank;
  return hasThreads ? `rank ${rank}, ${threadName(lanes[lane])}` : `rank ${rank}`;
}

/**
 * @param {Trace} trace
 * @param {number} path
 */
function shortPath({ paths }, path) {
  if (path < 0) return NO_CALL;
  const names = lineage(paths, path).map((at) => shortened(paths[at].name, 80));
  if (names.length > MOST_CALLERS) names.splice(1, names.length - MOST_CALLERS + 1, "\u2026");
  return names.join(" > ");
}

/**
 * @param {Scene} scene
 * @param {import("./decode.js").Interval} interval
 */
function timesText({ trace, pixelTime }, { start, end }) {
  const step = Math.max(Math.min((end - start) / 100, pixelTime), trace.tick);
  const [from, to] = [start, end].map((time) =>
    formatInstant(time + trace.labelOffset, step, end + trace.labelOffset),
  );
  return `${formatSeconds(end - start)}, from ${from} to ${to}`;
}

/**
 * @param {Scene} scene
 * @param {number} lane
 * @param {Stretch} stretch
 * @returns {Fact[]}
 */
function stretchFacts(scene, lane, stretch) {
  const [{ trace }, { call, wait }] = [scene, stretch];
  const exchanges = exchangesOf(trace, lane, stretch);
  const listed = (/** @type {boolean} */ sends) => {
    const texts = exchanges
      .filter(({ isSent }) => isSent === sends)
      .map(({ send, receive, bytes }) => {
        const partner = sends
          ? `to ${laneText(trace, receive.lane)}`
          : `from ${laneText(trace, send.lane)}`;
        return bytes < 0 ? partner : `${formatBytes(bytes)} ${partner}`;
      });
    if (texts.length > MOST_MESSAGES) {
      texts.splice(MOST_MESSAGES, Infinity, `and ${texts.length - MOST_MESSAGES} more`);
    }
    return texts.join("; ");
  };
  const late = wait?.late ? `${shortPath(trace, wait.late.path)} on ` : "";
  return [
    ["Call path", call && shortPath(trace, call.path)],
    [call?.isOpen ? "Never ended" : "Time", timesText(scene, call ?? stretch)],
    ["Sends", listed(true)],
    ["Receives", listed(false)],
    ["Waiting", wait && `${formatSeconds(wait.end - wait.start)}, ${trace.waitKinds[wait.kind]}`],
    ["Waits for", wait && wait.cause >= 0 && late + laneText(trace, wait.cause)],
  ];
}

/**
 * @param {Scene} scene
 * @param {Spot} spot
 * @returns {HTMLElement[]}
 */
export function describe(scene, spot) {
  const { trace } = scene;
  const { stretch, run } = lookAt(scene, spot);
  /** @type {(title: string, facts: Fact[]) => HTMLElement[]} */
  const card = (title, facts) => [
    element(
      "p",
      {},
      element("strong", {}, shortened(title, 120)),
      ` ${laneText(trace, spot.lane)}`,
    ),
    factList([...facts, ...bandsAt(scene, spot.time)]),
  ];
  if (stretch) {
    const name = stretch.call ? trace.paths[stretch.call.path].name : `Computing ${NO_CALL}`;
    return card(name, stretchFacts(scene, spot.lane, stretch));
  }
  if (!run) return card("Nothing recorded", []);
  /** @type {Fact[]} */
  const uses = run.shares.map((share, use) => [
    USE_NAMES[use],
    share > 0 && `${formatPercent(share)}, mostly ${shortPath(trace, run.paths[use])}`,
  ]);
  return card("Summary", [["Time", timesText(scene, run)], ...uses]);
}
