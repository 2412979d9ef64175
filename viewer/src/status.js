// The words under the timeline: what is in view, what is not, and what the colours mean.

/** @import { Scene } from "./scene.js" */
import { COLOURS, mainRoutineColours } from "./colours.js";
import { element, readRows } from "./dom.js";
import { formatCount, formatSeconds, formatToStep, shortened } from "./format.js";
import { fitted, soughtPaths, windowText } from "./scene.js";

/** @type {{name: string, parent: number | null, calls: number | null}[]} */
const callTree = readRows("tree");

/** @param {Scene} scene */
function hitCount({ named }) {
  if (!named) return false;
  if (!named.includes(true)) return "No routine has that name.";
  const isSought = soughtPaths(callTree) ?? [];
  const hits = callTree.filter((_, path) => isSought[path]);
  const isCounted = hits.length > 0 && hits.every(({ calls }) => calls !== null);
  const [count, noun] = isCounted
    ? [hits.reduce((sum, { calls }) => sum + (calls ?? 0), 0), "call"]
    : [named.filter(Boolean).length, "call path"];
  const found = `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
  return `Found: ${found}. Enter in the search goes to the next.`;
}

/**
 * @param {Scene} scene
 * @param {string[]} crowded The layers that there was no room for.
 * @returns {(string | HTMLElement)[]}
 */
export function statusOf(scene, crowded) {
  const { trace, pieces, rows, finding, from, to } = scene;
  const { root, origin, labelOffset } = trace;
  const coarsest = Math.max(...pieces.map(({ tile }) => tile.columnTime));
  const hasAll = root.pieces(from, to, 0).every(({ tile }) => tile.isExact);
  const narrowest = fitted(trace, { from, to: from });
  const canZoom = hasAll && to - from > 1.01 * (narrowest.to - narrowest.from);
  const band = Math.max(...rows.map(({ count }) => count));
  const isFolded = rows.some(({ fold }) => fold === "folded");
  const moment = (finding?.LateStart ?? finding?.Start ?? NaN) - origin;
  const sentences = [
    `${formatSeconds(to - from)} of ${formatSeconds(root.to - root.from)}.`,
    labelOffset !== origin &&
      `Times count from ${formatToStep(origin, 1e-6)} s on the trace's clock.`,
    scene.lacksRanks && "The run has no such ranks, so all are shown.",
    band > 1 &&
      `A row shows the busiest of up to ${formatCount(band)} ranks: click its label for all.`,
    isFolded && "Some threads are folded: click a rank's label for them.",
    hitCount(scene),
    (moment < root.from || moment > root.to) && "The finding's moment is outside this report.",
    crowded.length > 0 &&
      `${canZoom ? "Zoom in to see" : "Not drawn here:"} ${crowded.join(" and ")}.`,
    coarsest === 0 && rows.length === trace.lanes.length && "Every call is shown.",
  ];
  const text = sentences.filter(Boolean).join(" ");
  if (coarsest === 0) return [text];
  const window = windowText(trace, scene);
  return [
    `${text} `,
    element("strong", {}, `Summaries of ${formatSeconds(coarsest)} each are shown.`),
    hasAll
      ? " Zoom in for single calls."
      : " This file has single calls only above the overview's blue line.",
    " For a report of just this window: ",
    element("code", {}, `prof_report(x, "window.html", from = ${window.from}, to = ${window.to})`),
  ];
}

/**
 * The keys of the colours that depend on the run and on the marked finding.
 * @param {Scene} scene
 */
export function colourKeys({ finding, blamed, blamesGaps, isGuilty, trace }) {
  const name = blamesGaps ? "computing" : shortened(finding?.Routine ?? "the finding's calls", 80);
  const isMarked = blamesGaps || blamed.includes(true);
  const hasInnocent = trace.lanes.some(({ rank }) => !isGuilty(rank));
  const keys = [
    isMarked && [hasInnocent ? `${name} on ${finding?.Where}` : name, COLOURS.blamed],
    isMarked && hasInnocent && !blamesGaps && [`${name} elsewhere`, COLOURS.blamedElsewhere],
    ...mainRoutineColours().filter(([routine]) => !isMarked || routine !== finding?.Routine),
  ];
  return keys.flatMap((key) =>
    key
      ? [element("span", { class: "key", style: `--colour: ${key[1]}` }, shortened(key[0], 100))]
      : [],
  );
}
