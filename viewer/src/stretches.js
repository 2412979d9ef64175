// What a thread does at each instant: the latest-started call that covers it, and any wait.

/** @import { Call, Events, Interval, Wait } from "./decode.js" */

/** @typedef {Interval & {call: Call | null, wait: Wait | null}} Stretch */

/**
 * @param {Events} events
 * @param {[number, number] | null} busy The time in which being in no call means computing.
 * @param {{from: number, to: number}} tile
 * @returns {Stretch[]} In time order, without overlaps.
 */
export function stretchesOf({ calls, waits }, busy, { from, to }) {
  /** @type {Stretch[]} */
  const stretches = [];
  /** @type {Call[]} */
  const covering = [];
  let now = busy ? Math.max(from, busy[0]) : from;
  let nextWait = 0;

  /** @type {(call: Call | null, until: number) => void} */
  const give = (call, until) => {
    while (now < until) {
      while (nextWait < waits.length && waits[nextWait].end <= now) nextWait++;
      const wait = waits[nextWait];
      const isWaiting = wait !== undefined && wait.start <= now;
      const end = wait ? Math.min(until, isWaiting ? wait.end : wait.start) : until;
      if (call || busy) stretches.push({ start: now, end, call, wait: isWaiting ? wait : null });
      now = end;
    }
  };
  /** @param {number} time */
  const advance = (time) => {
    while (covering.length > 0) {
      const owner = covering[covering.length - 1];
      give(owner, Math.min(owner.end, time));
      if (owner.end > time) return;
      covering.pop();
    }
    give(null, time);
  };

  for (const call of calls) {
    advance(call.start);
    covering.push(call);
  }
  advance(busy ? Math.min(to, busy[1]) : to);
  return stretches;
}

/**
 * @param {Interval[]} intervals In time order, without overlaps.
 * @param {number} time
 * @returns {number} The position of the first that ends after the time.
 */
export function firstEndingAfter(intervals, time) {
  let [low, high] = [0, intervals.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (intervals[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * @template {Interval} T
 * @param {T[]} intervals In time order, without overlaps.
 * @param {{from: number, to: number}} window
 */
export function inWindow(intervals, { from, to }) {
  let last = firstEndingAfter(intervals, to);
  if (intervals[last]?.start < to) last++;
  return intervals.slice(firstEndingAfter(intervals, from), last);
}
