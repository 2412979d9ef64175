// The finding whose evidence is marked.

import { numberSetting } from "./address.js";
import { readRows } from "./dom.js";

/**
 * Times are on the trace's clock. The late call is one that others wait for.
 * @typedef {object} Finding
 * @property {string} Message
 * @property {string | null} Routine
 * @property {string | null} Path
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

/** @type {{finding: number, rank: number}[]} */
const slowRanks = readRows("slow");

/** The ranks that are about as slow as the marked finding's. */
export function ranksAlike() {
  const number = markedNumber();
  return slowRanks.filter(({ finding }) => finding === number).map(({ rank }) => rank);
}
