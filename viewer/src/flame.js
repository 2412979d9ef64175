// The flame graph: each call path as wide as its time, under its caller.

/** @import { CallNode, Calls, CallsView } from "./calls.js" */
import { COLOURS, channels, inkOn, routineColour } from "./colours.js";
import { element } from "./dom.js";
import { formatPercent, formatSeconds } from "./format.js";
import { lineage } from "./paths.js";

const FLAME_ROW = 22;
const NARROWEST_FLAME = 0.002;
const MOST_FLAME_ROWS = 40;

/**
 * @param {Calls} calls
 * @param {CallsView} view
 * @param {CallNode} node
 * @param {number[]} place Its left edge and its width as shares of the graph, and its row.
 */
function flameBox({ runTotal }, { blamed, chosen, found }, node, [left, width, row]) {
  const { name, position, inclusive, waitingWithin } = node;
  const isFaded = found !== null && !found[position];
  const fill = channels(
    blamed[position] ? COLOURS.blamed : routineColour(name, node.isWork),
    isFaded,
  );
  const waited = inclusive ? (100 * (waitingWithin ?? 0)) / inclusive : 0;
  const red = channels(COLOURS.wait, isFaded);
  const box = element(
    "div",
    {
      "data-node": position,
      class: node === chosen ? "chosen" : "",
      title: `${name}\n${formatSeconds(inclusive)}, ${formatPercent((inclusive ?? 0) / runTotal)}`,
    },
    width > 0.02 ? name : "",
  );
  Object.assign(box.style, {
    left: `${100 * left}%`,
    width: `${100 * width}%`,
    top: `${row * FLAME_ROW}px`,
    color: isFaded ? COLOURS.muted : inkOn(fill),
    backgroundColor: `rgb(${fill})`,
    backgroundImage: `linear-gradient(90deg, rgb(${red}) ${waited}%, transparent 0)`,
  });
  return box;
}

/**
 * @param {HTMLElement} graph
 * @param {Calls} calls
 * @param {CallsView} view
 * @param {CallNode | null} top The path that has the whole width, or null for all roots.
 */
export function drawFlame(graph, calls, view, top) {
  const whole =
    (top ? [top] : calls.roots).reduce((sum, { measured }) => sum + measured, 0) || Infinity;
  const callers = top ? lineage(calls.nodes, top.position).slice(-6, -1) : [];
  const boxes = callers.map((at, row) => flameBox(calls, view, calls.nodes[at], [0, 1, row]));
  let rows = 1;
  /** @type {(nodes: CallNode[], from: number, row: number) => void} */
  const place = (nodes, from, row) => {
    let left = from;
    for (const node of [...nodes].sort((a, b) => b.measured - a.measured)) {
      const width = node.measured / whole;
      if (width < NARROWEST_FLAME) break;
      boxes.push(flameBox(calls, view, node, [left, width, row]));
      rows = Math.max(rows, row + 1);
      if (row + 1 < MOST_FLAME_ROWS) place(node.children, left, row + 1);
      left += width;
    }
  };
  place(top ? [top] : calls.roots, 0, callers.length);
  graph.replaceChildren(...boxes);
  graph.style.height = `${rows * FLAME_ROW}px`;
}
