// The call tree's data, and what the view picks out of it.

import { numberSetting, setting } from "./address.js";
import { readData, readRows } from "./dom.js";
import { blame } from "./findings.js";
import { pathsAmong, pathsNamed, pathsWithText } from "./paths.js";

/**
 * A call path. Times are summed over ranks, but for the spread, which is of each rank's time
 * with callees.
 * @typedef {object} CallNode
 * @property {string} name
 * @property {number | null} parent
 * @property {number} position
 * @property {number} depth
 * @property {CallNode[]} children
 * @property {boolean} isWork
 * @property {boolean} isOutside Whether it is MPI_Init or MPI_Finalize.
 * @property {number} measured Its time with callees, but for those two.
 * @property {string | null} place
 * @property {number | null} calls
 * @property {number | null} inclusive
 * @property {number | null} own
 * @property {number | null} waiting The waits that end in it.
 * @property {number | null} waitingWithin The part of its own time that is waiting.
 * @property {number | null} waitingBelow The same with its callees.
 * @property {number | null} least
 * @property {number | null} mean
 * @property {number | null} most
 * @property {number | null} mostRank
 */

export function loadCalls() {
  /** @type {CallNode[]} */
  const nodes = readRows("tree");
  nodes.forEach((node, position) => {
    const parent = node.parent === null ? null : nodes[node.parent];
    Object.assign(node, { position, children: [], depth: parent ? parent.depth + 1 : 0 });
    node.isWork = Boolean(node.isWork);
    parent?.children.push(node);
  });
  for (const node of [...nodes].reverse()) {
    const callees = node.children.reduce((sum, { measured }) => sum + measured, 0);
    const listed = node.children.reduce((sum, { inclusive }) => sum + (inclusive ?? 0), 0);
    const waits = [node.waitingWithin, ...node.children.map((child) => child.waitingBelow)];
    const known = waits.filter((time) => time !== null);
    node.waitingBelow = known.length > 0 ? known.reduce((sum, time) => sum + time) : null;
    node.measured = node.isOutside ? 0 : Math.max(0, (node.inclusive ?? 0) - listed) + callees;
  }
  const roots = nodes.filter(({ parent }) => parent === null);
  const total = roots.reduce((sum, root) => sum + (root.inclusive ?? 0), 0);
  return {
    nodes,
    roots,
    total,
    /** With the computing that is in no call. Percentages are of this. */
    runTotal: total + Number(readData("outside").Time[0]),
    /** @type {{path: number[], rank: number[], own: number[], inclusive: number[]} | null} */
    spread: readData("spread"),
    /** @type {Record<string, (number | null)[]>} */
    counters: readData("counters") ?? {},
  };
}

/** @typedef {ReturnType<typeof loadCalls>} Calls */

/**
 * Without a choice in the address, the chosen path is the finding's, or else the costliest.
 * @param {Calls} calls
 */
export function callsInView({ nodes }) {
  const blamed = pathsAmong(nodes, blame().paths);
  const [path, search] = [setting("path"), setting("search")?.trim()];
  const named = path === null ? blamed : pathsWithText(nodes, path);
  const candidates = named.includes(true) ? nodes.filter((_, at) => named[at]) : nodes;
  const weight = (/** @type {CallNode} */ node) => (node.measured > 0 ? (node.own ?? 0) : 0);
  return {
    blamed,
    chosen:
      nodes[numberSetting("node") ?? -1] ??
      candidates.reduce((a, b) => (weight(b) > weight(a) ? b : a)),
    found: search ? pathsNamed(nodes, search) : null,
  };
}

/** @typedef {ReturnType<typeof callsInView>} CallsView */
