// The call tree as the rows of a table.

/** @import { CallNode, Calls, CallsView } from "./calls.js" */
import { element } from "./dom.js";
import { formatCount, formatSeconds, shortened } from "./format.js";

/** @typedef {(node: CallNode) => number | string | null} SortKey */

const DEEPEST_INDENT = 24;

/** @param {CallNode} node */
function excess({ most, mean }) {
  return most === null || mean === null ? null : most - mean;
}

/** @type {Record<string, {heading: string, key: SortKey}>} */
export const TREE_COLUMNS = {
  name: { heading: "Routine", key: (node) => node.name.toLowerCase() },
  inclusive: { heading: "With callees", key: (node) => node.inclusive },
  own: { heading: "Own time", key: (node) => node.own },
  waiting: { heading: "Waiting", key: (node) => node.waitingBelow },
  calls: { heading: "Calls", key: (node) => node.calls },
  spread: { heading: "Slowest rank, over the mean", key: excess },
};

/**
 * @param {number | null} time
 * @param {number} total
 * @param {string} kind
 */
function timeCell(time, total, kind) {
  const style = `--share: ${(100 * (time ?? 0)) / (total || 1)}%`;
  return element("td", { class: `number share ${kind}`, style }, formatSeconds(time));
}

/**
 * From the least to the most time of a rank, callees included, with a mark at the mean.
 * @param {CallNode} node
 */
function spreadCell({ least, mean, most, mostRank }) {
  if (least === null || mean === null || !most) return element("td");
  const style = `--least: ${(100 * least) / most}%; --mean: ${(100 * mean) / most}%`;
  const title = `Least, mean and most: ${[least, mean, most].map(formatSeconds).join(", ")}`;
  const rank = mostRank === null ? "" : `, rank ${mostRank}`;
  return element(
    "td",
    { class: "spread", title },
    element("span", { class: "range", style }),
    `+${formatSeconds(most - mean)}${rank}`,
  );
}

/**
 * @param {Calls} calls
 * @param {CallsView} view
 * @param {CallNode} node
 * @param {boolean} isOpen
 */
export function treeRow({ total }, { blamed, chosen, found }, node, isOpen) {
  const name = element(found?.[node.position] ? "mark" : "span", {}, shortened(node.name, 200));
  const indent = `--depth: ${Math.min(node.depth, DEEPEST_INDENT)}`;
  return element(
    "tr",
    {
      "data-node": node.position,
      "aria-level": node.depth + 1,
      "aria-selected": String(node === chosen),
      tabindex: node === chosen ? 0 : -1,
      class: blamed[node.position] ? "blamed" : "",
      ...(node.children.length > 0 && { "aria-expanded": String(isOpen) }),
    },
    element("td", { class: "name", style: indent }, element("span", { class: "fold" }), name),
    timeCell(node.inclusive, total, ""),
    timeCell(node.own, total, ""),
    timeCell(node.waitingBelow, total, "waiting"),
    element("td", { class: "number" }, formatCount(node.calls)),
    spreadCell(node),
  );
}
