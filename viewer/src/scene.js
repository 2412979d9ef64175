// All that one drawing of the timeline needs, worked out from the view in the address.

/** @import { Trace } from "./tiles.js" */
/** @import { Row } from "./rows.js" */
import { adjust, numberSetting, setting } from "./address.js";
import { clamp, readRows } from "./dom.js";
import { blame, markedFinding } from "./findings.js";
import { formatToStep } from "./format.js";
import { pathsAmong, pathsNamed, pathsWithText, withCallees } from "./paths.js";
import { lanesByRank, layOutRows } from "./rows.js";

/** @typedef {{from: number, to: number}} TimeWindow */

export const GUTTER = 58;
export const AXIS_HEIGHT = 56;
const LAYERS_AT_FIRST = "waits,messages,iterations";
/** With more lanes than this in view, threads start folded. */
export const MOST_OPEN_LANES = 48;
const NARROWEST_TICKS = 20;

/**
 * The nearest window that the trace has.
 * @param {Trace} trace
 * @param {TimeWindow} window
 */
export function fitted({ root, tick, origin }, { from, to }) {
  const narrowest = NARROWEST_TICKS * Math.max(tick, Math.abs(origin) * Number.EPSILON);
  const length = Math.min(Math.max(to - from, narrowest), root.to - root.from);
  const start = clamp(from, root.from, root.to - length);
  return { from: start, to: start + length };
}

/**
 * At first this is the span that the diagnosis measures.
 * @param {Trace} trace
 */
export function windowInView(trace) {
  const [from, to] = [numberSetting("from"), numberSetting("to")];
  if (from !== null && to !== null && from < to) {
    return fitted(trace, { from: from - trace.origin, to: to - trace.origin });
  }
  const { root, measured } = trace;
  const span = { from: Math.max(measured[0], root.from), to: Math.min(measured[1], root.to) };
  return fitted(trace, span.from < span.to ? span : root);
}

/**
 * A window as it stands in the address and in R.
 * @param {Trace} trace
 * @param {TimeWindow} window
 */
export function windowText(trace, window) {
  const { from, to } = fitted(trace, window);
  const text = (/** @type {number} */ time) => formatToStep(trace.origin + time, (to - from) / 1e4);
  return { from: text(from), to: text(to) };
}

/**
 * @param {Trace} trace
 * @param {TimeWindow} window
 */
export function showWindow(trace, window) {
  adjust({ section: "timeline", ...windowText(trace, window) });
}

/**
 * @param {string} name
 * @param {string} atFirst
 */
export function listSetting(name, atFirst = "") {
  return new Set((setting(name) ?? atFirst).split(",").filter(Boolean));
}

export function layersInView() {
  return listSetting("show", LAYERS_AT_FIRST);
}

/** @type {{Group: string, Rank: number}[]} The ranks of each role and of each host. */
const groups = readRows("groups");

/**
 * @param {Trace} trace
 * @returns {import("./rows.js").RankLanes[]} Those of the group and the range in the address.
 */
function chosenRanks(trace) {
  const ends = [numberSetting("first") ?? 0, numberSetting("last") ?? Infinity];
  const members = new Set(
    groups.filter(({ Group }) => Group === setting("group")).map(({ Rank }) => Rank),
  );
  return lanesByRank(trace.lanes).filter(
    ({ rank }) =>
      rank >= Math.min(...ends) &&
      rank <= Math.max(...ends) &&
      (members.size === 0 || members.has(rank)),
  );
}

/**
 * The paths that the search names, or else the one that a link from the call tree does.
 * @param {import("./paths.js").CallPaths} paths
 */
export function soughtPaths(paths) {
  const [search, trail] = [setting("find")?.trim(), setting("trail")];
  if (search) return pathsNamed(paths, search);
  return trail ? pathsWithText(paths, trail) : null;
}

/**
 * The lane, and the instant on it, that the user has picked.
 * @param {Trace} trace
 */
function pickInView({ lanes, origin }) {
  const [lane, time] = [numberSetting("lane"), numberSetting("at")];
  return lane !== null && time !== null && lanes[lane] ? { lane, time: time - origin } : null;
}

/**
 * @param {Trace} trace
 * @param {number} width Of the canvas.
 * @param {number[]} work How much each lane computes.
 */
export function makeScene(trace, width, work) {
  const { from, to } = windowInView(trace);
  const pixels = Math.max(1, Math.floor(width - GUTTER));
  const [finding, pick, chosen] = [markedFinding(), pickInView(trace), chosenRanks(trace)];
  const ranks = chosen.length > 0 ? chosen : lanesByRank(trace.lanes);
  const laneCount = ranks.reduce((count, { others }) => count + 1 + others.length, 0);
  const isOpenAtFirst = laneCount <= MOST_OPEN_LANES;
  const late = trace.lanes.findIndex(
    ({ rank, thread }) => rank === finding?.LateRank && thread === finding.LateThread,
  );
  const rankOfLateThread = trace.lanes[late]?.busy === null ? trace.lanes[late].rank : null;
  const toggled = listSetting("toggled");
  const marked = new Set([finding?.Rank ?? null, finding?.LateRank ?? null]);
  const rows = layOutRows(ranks, {
    top: AXIS_HEIGHT,
    room: clamp(innerHeight - 340, 240, 720),
    marked,
    isOpen: (rank, isAlone) =>
      toggled.has(String(rank)) !== ((isAlone && isOpenAtFirst) || rank === rankOfLateThread),
    work,
  });
  const last = rows[rows.length - 1];
  const [blamed, sought] = [blame(), soughtPaths(trace.paths)];
  const found = sought && withCallees(trace.paths, sought);
  const rowOfLane = new Map(rows.map((row) => [row.lane, row]));
  return {
    trace,
    from,
    to,
    pixels,
    width,
    rows,
    rowOfLane,
    lateLane: late,
    lacksRanks: chosen.length === 0,
    isGuilty: (/** @type {number} */ rank) => blamed.ranks.size === 0 || blamed.ranks.has(rank),
    finding,
    pick,
    height: last.top + last.height + 2,
    pixelTime: (to - from) / pixels,
    pieces: trace.root.pieces(from, to, (to - from) / pixels),
    layers: layersInView(),
    blamed: pathsAmong(trace.paths, blamed.paths),
    blamesGaps: Boolean(finding?.IsGap),
    /** A call path may have no time of its own, so its callees stand for it. */
    named: setting("find")?.trim() ? sought : found,
    found,
    /** Far outside the canvas, lines are drawn wrongly or not at all. */
    x: (/** @type {number} */ time) =>
      clamp(GUTTER + ((time - from) / (to - from)) * pixels, -1e6, 1e6),
    timeAt: (/** @type {number} */ x) => from + ((x - GUTTER) / pixels) * (to - from),
  };
}

/** @typedef {ReturnType<typeof makeScene>} Scene */

/**
 * The row that shows a lane, or that it is folded or banded into.
 * @param {Scene} scene
 * @param {number} lane
 * @returns {Row | undefined}
 */
export function rowFor({ trace, rows, rowOfLane }, lane) {
  const rank = trace.lanes[lane]?.rank;
  return rowOfLane.get(lane) ?? rows.find(({ ranks }) => ranks[0] <= rank && rank <= ranks[1]);
}
