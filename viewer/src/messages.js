// The messages that a call sends and receives.

/** @import { Spot } from "./look.js" */
/** @import { Stretch } from "./stretches.js" */
/** @import { Trace } from "./tiles.js" */

/** @typedef {{send: Spot, receive: Spot, bytes: number, isSent: boolean}} Exchange */

/**
 * Only a sender's lane stores a message, so all lanes are searched for what a call receives.
 * @param {Trace} trace
 * @param {number} lane
 * @param {Stretch | undefined} stretch
 * @returns {Exchange[]} Its sends first.
 */
export function exchangesOf(trace, lane, stretch) {
  const call = stretch?.call;
  if (!call || trace.paths[call.path].isWork) return [];
  const isInCall = (/** @type {Spot} */ end) =>
    end.lane === lane && call.start <= end.time && end.time <= call.end;
  /** @type {Map<string, Exchange>} A message that reaches across tiles is in each of them. */
  const found = new Map();
  for (const { tile } of trace.exact.filter(
    ({ from, to }) => from <= call.end && to >= call.start,
  )) {
    trace.lanes.forEach((_, sender) => {
      for (const { start, end, to, bytes, isBackward } of tile.events(sender).messages) {
        if (start > call.end) break;
        if (end < call.start || (sender !== lane && to !== lane)) continue;
        const send = { lane: sender, time: isBackward ? end : start };
        const receive = { lane: to, time: isBackward ? start : end };
        const exchange = { send, receive, bytes, isSent: isInCall(send) };
        if (exchange.isSent || isInCall(receive)) found.set(JSON.stringify(exchange), exchange);
      }
    });
  }
  return [...found.values()].sort((a, b) => Number(b.isSent) - Number(a.isSent));
}

/**
 * A spot just inside the call at the message's other end. A message leaves at the start of its
 * call, and arrives at the end of one.
 * @param {Trace} trace
 * @param {Exchange} exchange
 * @returns {Spot}
 */
export function otherEnd({ tick }, { send, receive, isSent }) {
  const { lane, time } = isSent ? receive : send;
  return { lane, time: time + (isSent ? -tick : tick) / 2 };
}
