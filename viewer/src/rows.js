// Which threads get a row of the timeline, and where.

/** @import { Lane } from "./tiles.js" */
import { clamp, readRows } from "./dom.js";

/**
 * @typedef {object} Row
 * @property {number} lane The thread that it shows.
 * @property {[number, number]} ranks The first and last rank that it stands for.
 * @property {number} count How many ranks that is.
 * @property {"none" | "folded" | "open" | "thread"} fold "thread" is a row under an open rank.
 * @property {boolean} isMarked
 * @property {number} top
 * @property {number} height
 */
/** @typedef {{rank: number, main: number, others: number[]}} RankLanes */

const THINNEST_ROW = 4;
const TALLEST_ROW = 38;
/** Room for a label. */
const MARKED_ROW = 16;

/**
 * @param {Lane[]} lanes
 * @returns {RankLanes[]}
 */
export function lanesByRank(lanes) {
  /** @type {Map<number, number[]>} */
  const ranks = new Map();
  lanes.forEach(({ rank, busy }, lane) => {
    const own = ranks.get(rank) ?? [];
    if (busy) own.unshift(lane);
    else own.push(lane);
    ranks.set(rank, own);
  });
  return [...ranks].map(([rank, [main, ...others]]) => ({ rank, main, others }));
}

/**
 * Neighbours that share a row. A marked or open rank has its own.
 * @param {RankLanes[]} ranks
 * @param {number} size
 * @param {(rank: RankLanes) => boolean} standsAlone
 */
function bandsOf(ranks, size, standsAlone) {
  /** @type {RankLanes[][]} */
  const bands = [];
  ranks.forEach((rank, place) => {
    if (place % size === 0 || standsAlone(rank) || standsAlone(ranks[place - 1])) bands.push([]);
    bands[bands.length - 1].push(rank);
  });
  return bands;
}

/**
 * @param {RankLanes[]} ranks Those in view.
 * @param {object} options
 * @param {number} options.top
 * @param {number} options.room The height to aim for.
 * @param {Set<number | null>} options.marked Ranks.
 * @param {(rank: number, isAlone: boolean) => boolean} options.isOpen Whether its threads show.
 * @param {number[]} options.work How much each lane computes. A band shows its busiest rank.
 * @returns {Row[]}
 */
export function layOutRows(ranks, { top, room, marked, isOpen, work }) {
  const size = 2 ** Math.max(0, Math.ceil(Math.log2((ranks.length * THINNEST_ROW) / room)));
  const standsAlone = (/** @type {RankLanes} */ { rank }) =>
    marked.has(rank) || isOpen(rank, false);
  const rows = bandsOf(ranks, size, standsAlone).flatMap((band) => {
    const shown = band.reduce((a, b) => (work[b.main] > work[a.main] ? b : a));
    const canFold = band.length === 1 && shown.others.length > 0;
    const showsThreads = canFold && isOpen(shown.rank, size === 1);
    /** @type {Row} */
    const row = {
      lane: shown.main,
      ranks: [band[0].rank, band[band.length - 1].rank],
      count: band.length,
      fold: canFold ? (showsThreads ? "open" : "folded") : "none",
      isMarked: marked.has(shown.rank),
      top: 0,
      height: 0,
    };
    /** @type {(lane: number) => Row} */
    const threadRow = (lane) => ({ ...row, lane, fold: "thread", isMarked: false });
    return showsThreads ? [row, ...shown.others.map(threadRow)] : [row];
  });
  const height = clamp(Math.floor(room / rows.length), THINNEST_ROW, TALLEST_ROW);
  let next = top;
  for (const row of rows) {
    row.top = next;
    row.height = row.isMarked ? Math.max(height, MARKED_ROW) : height;
    next += row.height;
  }
  return rows;
}

/**
 * The height of a row without the gap below it.
 * @param {Row} row
 */
export function barHeight({ height }) {
  return height - (height >= 14 ? 2 : height >= 8 ? 1 : 0);
}

/** @param {Row} row */
export function middleOf(row) {
  return row.top + barHeight(row) / 2;
}

const streams = new Set(readRows("devices").map(({ Rank, Thread }) => `${Rank} ${Thread}`));

/** @param {Lane} lane */
export function threadName({ rank, thread }) {
  return `${streams.has(`${rank} ${thread}`) ? "stream" : "thread"} ${thread}`;
}
