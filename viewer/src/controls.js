// The timeline's buttons and fields, and the words around it.

/** @import { Scene } from "./scene.js" */
import { adjust, navigate, setting } from "./address.js";
import { button, element, one } from "./dom.js";
import { findings, markedNumber } from "./findings.js";
import { formatCount, formatSeconds, formatToStep, shortened } from "./format.js";
import { describe, lookAt } from "./look.js";
import { followWait, pickNextFound, resetView, zoomBy } from "./moves.js";
import { pathText } from "./paths.js";
import { layersInView, showWindow, windowText } from "./scene.js";

function layerBoxes() {
  return [...one("#layers", HTMLElement).querySelectorAll("input")];
}

/** @param {string} name */
function timelineField(name) {
  return one(`#timeline input[name=${name}]`, HTMLInputElement);
}

/** @param {() => Scene} current */
export function connectControls(current) {
  /** @type {Record<string, (scene: Scene) => void>} */
  const actions = {
    in: (scene) => zoomBy(scene, 2),
    out: (scene) => zoomBy(scene, 1 / 2),
    reset: resetView,
    all: ({ trace }) => showWindow(trace, trace.root),
  };
  for (const [name, action] of Object.entries(actions)) {
    one(`#timeline button[name=${name}]`, HTMLElement).onclick = () => action(current());
  }
  for (const box of layerBoxes()) {
    box.onchange = () => {
      const layers = layersInView();
      if (box.checked) layers.add(box.name);
      else layers.delete(box.name);
      adjust({ show: [...layers].join(",") });
    };
  }
  for (const name of ["find", "first", "last"]) {
    const field = timelineField(name);
    field.oninput = () => adjust({ [name]: field.value || null });
  }
  timelineField("find").onkeydown = ({ key }) => key === "Enter" && pickNextFound(current());

  const choice = document.querySelector("#timeline select");
  if (!(choice instanceof HTMLSelectElement)) return;
  choice.onchange = () => {
    const { Start: from = null, End: to = null } = findings[Number(choice.value) - 1] ?? {};
    adjust({
      finding: choice.value,
      ...(from === null ? {} : { from, to, first: null, last: null }),
    });
  };
}

/**
 * @param {Scene} scene
 * @param {string[]} crowded The layers that there was no room for.
 * @returns {(string | HTMLElement)[]}
 */
function statusOf(scene, crowded) {
  const { trace, pieces, rows, found, finding } = scene;
  const { root, origin, labelOffset } = trace;
  const coarsest = Math.max(...pieces.map(({ tile }) => tile.columnTime));
  const hasAll = root.pieces(scene.from, scene.to, 0).every(({ tile }) => tile.isExact);
  const band = Math.max(...rows.map(({ ranks }) => ranks[1] - ranks[0] + 1));
  const moment = (finding?.LateStart ?? finding?.Start ?? NaN) - origin;
  const sentences = [
    `${formatSeconds(scene.to - scene.from)} of ${formatSeconds(root.to - root.from)}.`,
    labelOffset !== origin &&
      `Times count from ${formatToStep(origin, 1e-6)} s on the trace's clock.`,
    band > 1 &&
      `A row shows the busiest of up to ${formatCount(band)} ranks: click its label for all.`,
    found && !found.includes(true) && "No routine has that name.",
    (moment < root.from || moment > root.to) && "The finding's moment is outside this report.",
    crowded.length > 0 && `Zoom in to see ${crowded.join(" and ")}.`,
    coarsest === 0 && band === 1 && "Every call is shown.",
  ];
  const text = sentences.filter(Boolean).join(" ");
  if (coarsest === 0) return [text];
  const { from, to } = windowText(trace, scene);
  return [
    `${text} `,
    element("strong", {}, `Summaries of ${formatSeconds(coarsest)} each are shown.`),
    hasAll
      ? " Zoom in for single calls."
      : " This file has single calls only above the overview's blue line.",
    " For a report of just this window: ",
    element("code", {}, `prof_report(x, "window.html", from = ${from}, to = ${to})`),
  ];
}

/**
 * @param {Scene} scene
 * @param {() => Scene} current
 */
function pickDetails(scene, current) {
  const { trace, pick } = scene;
  if (!pick) return [];
  const { call, wait } = lookAt(scene, pick).stretch ?? {};
  const actions = element("p", { class: "actions" });
  if (wait && wait.cause >= 0) {
    actions.append(
      button("Go to what it waits for", () => {
        followWait(current());
        one("#lanes", HTMLElement).focus({ preventScroll: true });
      }),
    );
  }
  if (call && document.getElementById("tree")) {
    const path = pathText(trace.paths, call.path);
    actions.append(button("Show in the call tree", () => navigate({ section: "tree", path })));
  }
  return [...describe(scene, pick), actions];
}

let shownPick = "";

/**
 * @param {Scene} scene
 * @param {string[]} crowded
 * @param {() => Scene} current
 */
export function updateControls(scene, crowded, current) {
  for (const box of layerBoxes()) box.checked = !box.disabled && scene.layers.has(box.name);
  for (const name of ["find", "first", "last"]) {
    const [field, value] = [timelineField(name), setting(name) ?? ""];
    if (field.value !== value) field.value = value;
  }
  const choice = document.querySelector("#timeline select");
  if (choice instanceof HTMLSelectElement) choice.value = String(markedNumber());
  const { finding, blamed } = scene;
  one("#caption", HTMLElement).textContent = finding?.Message ?? "";
  const key = one("#blamed-key", HTMLElement);
  const rank = finding?.Rank ?? finding?.LateRank ?? null;
  key.hidden = !blamed.includes(true) && (rank === null || !finding?.Routine);
  key.textContent = blamed.includes(true)
    ? shortened(finding?.Routine ?? "", 80)
    : `computing on rank ${rank}`;
  one("#status", HTMLElement).replaceChildren(...statusOf(scene, crowded));

  // A screen reader would repeat the details at every move.
  const details = pickDetails(scene, current);
  const text = details.map((part) => part.textContent).join();
  if (text !== shownPick) one("#pick", HTMLElement).replaceChildren(...details);
  shownPick = text;
}
