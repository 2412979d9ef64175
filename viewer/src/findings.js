// The finding whose evidence is marked.

import { numberSetting } from "./address.js";
import { readRows } from "./dom.js";

/**
 * Times are on the trace's clock. The late call is one that others wait for.
 * @typedef {object} Finding
 * @property {string} Message
 * @property {string | null} Routine
 * @property {string} Where The blamed ranks in words.
 * @property {boolean} IsGap Whether it blames the computing outside any call.
 * @property {number | null} Iteration
 * @property {number | null} Onset When it sets in.
 * @property {number | null} Rank
 * @property {number | null} Start
 * @property {number | null} End
 * @property {string | null} LateRoutine
 * @property {number | null} LateRank
 * @property {number | null} LateThread
 * @property {number | null} LateStart
 * @property {number | null} LateEnd
 */

/** @type {Finding[]} */
export const findings = readRows("findings");

/** From 1, and 0 for none. The first is marked until another is chosen. */
export function markedNumber() {
  const number = numberSetting("finding") ?? 1;
  return findings[number - 1] ? number : 0;
}

/** @returns {Finding | undefined} */
export function markedFinding() {
  return findings[markedNumber() - 1];
}

/** @type {{Finding: number, Rank: number}[]} */
const ranks = readRows("blamed-ranks");
/** @type {{Finding: number, Path: string}[]} */
const paths = readRows("blamed-paths");

/** The ranks and the call paths that the marked finding blames. With no ranks it is about all. */
export function blame() {
  const number = markedNumber();
  return {
    ranks: new Set(ranks.filter(({ Finding }) => Finding === number).map(({ Rank }) => Rank)),
    paths: paths.filter(({ Finding }) => Finding === number).map(({ Path }) => Path),
  };
}
