// The timeline's buttons and fields, and the words around it.

/** @import { Scene } from "./scene.js" */
import { adjust, navigate, setting } from "./address.js";
import { button, element, one } from "./dom.js";
import { findings, markedNumber } from "./findings.js";
import { describe, laneText, lookAt } from "./look.js";
import { exchangesOf, otherEnd } from "./messages.js";
import { followPick, jumpTo, resetView, zoomBy } from "./moves.js";
import { pathText } from "./paths.js";
import { layersInView, showWindow } from "./scene.js";
import { pickNextFound } from "./seek.js";
import { colourKeys, statusOf } from "./status.js";

const MOST_MESSAGE_BUTTONS = 4;

/** @param {string} name */
function timelineChoice(name) {
  const choice = document.querySelector(`#timeline select[name=${name}]`);
  return choice instanceof HTMLSelectElement ? choice : null;
}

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
    field.oninput = () =>
      adjust({ [name]: field.value || null, ...(name === "find" && { trail: null }) });
  }
  timelineField("find").addEventListener("keydown", ({ key }) => {
    if (key === "Enter") pickNextFound(current());
  });
  const [group, choice] = ["group", "finding"].map(timelineChoice);
  group?.addEventListener("change", () =>
    adjust({ group: group.value || null, first: null, last: null }),
  );
  choice?.addEventListener("change", () => {
    const { Start: from = null, End: to = null } = findings[Number(choice.value) - 1] ?? {};
    adjust({
      finding: choice.value,
      ...(from === null ? {} : { from, to, first: null, last: null, group: null }),
    });
  });
}

/**
 * @param {Scene} scene
 * @param {() => Scene} current
 */
function pickDetails(scene, current) {
  const { trace, pick } = scene;
  if (!pick) return [];
  const { stretch } = lookAt(scene, pick);
  const { call, wait } = stretch ?? {};
  const actions = element("p", { class: "actions" });
  if (wait && wait.cause >= 0) {
    actions.append(button("Go to what it waits for", () => followPick(current())));
  }
  for (const exchange of exchangesOf(trace, pick.lane, stretch).slice(0, MOST_MESSAGE_BUTTONS)) {
    const end = otherEnd(trace, exchange);
    const other = exchange.isSent ? "receive" : "send";
    const label = `Go to the ${other} on ${laneText(trace, end.lane)}`;
    actions.append(button(label, () => jumpTo(current(), end)));
  }
  if (call && document.getElementById("tree")) {
    const path = pathText(trace.paths, call.path);
    actions.append(
      button("Show in the call tree", () =>
        navigate({ section: "tree", path, node: null, wide: null, search: null }),
      ),
    );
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
  const [group, choice] = ["group", "finding"].map(timelineChoice);
  if (group) group.value = setting("group") ?? "";
  if (choice) choice.value = String(markedNumber());
  one("#caption", HTMLElement).textContent = scene.finding?.Message ?? "";
  one("#run-keys", HTMLElement).replaceChildren(...colourKeys(scene));
  one("#status", HTMLElement).replaceChildren(...statusOf(scene, crowded));

  // A screen reader would repeat the details at every move.
  const details = pickDetails(scene, current);
  const text = details.map((part) => part.textContent).join();
  if (text !== shownPick) one("#pick", HTMLElement).replaceChildren(...details);
  shownPick = text;
}
