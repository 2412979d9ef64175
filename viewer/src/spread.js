// The chosen call path: its numbers, and its time on each rank.

/** @import { CallNode, Calls } from "./calls.js" */
import { element, factList } from "./dom.js";
import { formatCount, formatPercent, formatSeconds, shortened } from "./format.js";
import { pathText } from "./paths.js";

/** Of more ranks than this, each bar is the slowest of some neighbours. */
const MOST_BARS = 128;

/**
 * @param {Calls} calls
 * @param {CallNode} node
 * @returns {HTMLElement[]}
 */
function rankBars({ spread }, node) {
  if (!spread) return [];
  const rows = spread.path.flatMap((path, row) => (path === node.position ? [row] : []));
  if (rows.length === 0) {
    return [element("p", { class: "note" }, "The report has no times by rank for this path.")];
  }
  const first = spread.rank.reduce((a, b) => Math.min(a, b));
  const last = spread.rank.reduce((a, b) => Math.max(a, b));
  const size = Math.ceil((last - first + 1) / MOST_BARS);
  /** @type {(number | undefined)[]} */
  const bins = Array.from({ length: Math.ceil((last - first + 1) / size) });
  for (const row of rows) {
    const bin = Math.floor((spread.rank[row] - first) / size);
    if (spread.inclusive[row] >= spread.inclusive[bins[bin] ?? row]) bins[bin] = row;
  }
  const slowest = rows.reduce((a, b) => (spread.inclusive[b] > spread.inclusive[a] ? b : a));
  const most = spread.inclusive[slowest];
  const bars = bins.map((row) => {
    if (row === undefined) return element("span");
    const time = spread.inclusive[row];
    return element("span", {
      class: row === slowest ? "slowest" : "",
      style: `height: ${(100 * time) / (most || 1)}%`,
      title: `rank ${spread.rank[row]}: ${formatSeconds(time)}`,
    });
  });
  const peak = `${formatSeconds(most)}, on rank ${spread.rank[slowest]}`;
  const text = `With callees: at most ${peak}.`;
  const binned = size > 1 ? ` A bar is the slowest of ${size} ranks.` : "";
  return [
    element("p", { class: "note" }, text + binned),
    element("div", { class: "bars", role: "img", "aria-label": text }, ...bars),
    element(
      "p",
      { class: "ends" },
      ...[first, last].map((rank) => element("span", {}, `rank ${rank}`)),
    ),
  ];
}

/**
 * @param {Calls} calls
 * @param {CallNode} node
 * @returns {HTMLElement[]}
 */
export function describeNode(calls, node) {
  const { runTotal } = calls;
  const timeText = (/** @type {number | null} */ time) =>
    time !== null &&
    `${formatSeconds(time)}${runTotal > 0 ? ` (${formatPercent(time / runTotal)})` : ""}`;
  const startsElsewhere = (node.waiting ?? 0) > 1.01 * (node.waitingBelow ?? 0);
  const [least, mean, most] = [node.least, node.mean, node.most].map(formatSeconds);
  /** @type {[string, string | false][]} */
  const counters = Object.entries(calls.counters).map(([name, values]) => [
    name,
    values[node.position] !== null && formatCount(values[node.position]),
  ]);
  return [
    element("h3", {}, shortened(node.name, 200)),
    factList([
      ["Call path", node.parent !== null && shortened(pathText(calls.nodes, node.position), 600)],
      ["Source", node.place],
      ["Calls", node.calls !== null && formatCount(node.calls)],
      ["With callees", timeText(node.inclusive)],
      ["Own time", timeText(node.own)],
      ["Waiting", Boolean(node.waitingBelow) && timeText(node.waitingBelow)],
      ["Waits that end here", startsElsewhere && timeText(node.waiting)],
      ["On a rank", node.most !== null && `${least} to ${most}, mean ${mean}`],
      ...counters,
    ]),
    ...rankBars(calls, node),
  ];
}
