// The timeline's wheel, drag, touch, pointer and keys.

/** @import { Scene } from "./scene.js" */
import { scaleLinear } from "d3-scale";
import { select } from "d3-selection";
import { zoom as createZoom, zoomIdentity } from "d3-zoom";
import { adjust } from "./address.js";
import { bandsAt } from "./bands.js";
import { clamp, element, factList, one } from "./dom.js";
import { describe } from "./look.js";
import {
  followPick,
  pageRanks,
  panBy,
  pickNeighbour,
  pickRow,
  pickSpot,
  resetView,
  toggleRow,
  zoomBy,
} from "./moves.js";
import { GUTTER, rowFor, showWindow } from "./scene.js";

/** @typedef {import("d3-zoom").ZoomBehavior<HTMLCanvasElement, unknown>} CanvasZoom */

/** @type {Record<string, (scene: Scene) => void>} */
const TIMELINE_KEYS = {
  "+": (scene) => zoomBy(scene, 2),
  "=": (scene) => zoomBy(scene, 2),
  "-": (scene) => zoomBy(scene, 1 / 2),
  ArrowLeft: (scene) => panBy(scene, -1 / 4),
  ArrowRight: (scene) => panBy(scene, 1 / 4),
  ArrowUp: (scene) => pickRow(scene, -1),
  ArrowDown: (scene) => pickRow(scene, 1),
  PageUp: (scene) => pageRanks(scene, -1),
  PageDown: (scene) => pageRanks(scene, 1),
  n: (scene) => pickNeighbour(scene, 1),
  p: (scene) => pickNeighbour(scene, -1),
  Enter: followPick,
  " ": (scene) => {
    const row = scene.pick && rowFor(scene, scene.pick.lane);
    if (row) toggleRow(row);
  },
  Home: resetView,
  Escape: () => adjust({ lane: null, at: null }),
};

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => Scene} current
 * @returns {(scene: Scene) => void} Tells the gestures of a window that was set in another way.
 */
export function zoomByGestures(canvas, current) {
  const selection = select(canvas);
  const wholeScale = (/** @type {Scene} */ { trace: { root }, pixels }) =>
    scaleLinear([root.from, root.to], [GUTTER, GUTTER + pixels]);
  const zoom = /** @type {CanvasZoom} */ (createZoom());
  let isUsersMove = false;
  zoom
    // A plain wheel and one finger are left to the page, which must scroll past the timeline.
    .filter((event) =>
      event.type === "wheel"
        ? event.ctrlKey || event.metaKey
        : event.type === "touchstart"
          ? event.touches.length > 1
          : !event.button,
    )
    .wheelDelta(({ deltaY, deltaMode }) => -clamp(deltaY * (deltaMode ? 0.05 : 0.01), -0.5, 0.5))
    .clickDistance(4)
    .duration(0)
    .on("zoom", ({ transform, sourceEvent }) => {
      if (!sourceEvent || !isUsersMove) return;
      const scene = current();
      const [from, to] = transform.rescaleX(wholeScale(scene)).domain();
      showWindow(scene.trace, { from, to });
    });
  selection.call(zoom);
  panSideways(canvas, current);
  return (scene) => {
    const {
      trace: { root, tick },
      from,
      to,
      pixels,
    } = scene;
    /** @type {[[number, number], [number, number]]} */
    const extent = [
      [GUTTER, 0],
      [GUTTER + pixels, 0],
    ];
    const scale = (root.to - root.from) / (to - from);
    const shift = GUTTER - scale * wholeScale(scene)(from);
    zoom
      .extent(extent)
      .translateExtent(extent)
      .scaleExtent([1, (root.to - root.from) / tick]);
    isUsersMove = false;
    selection.call(zoom.transform, zoomIdentity.translate(shift, 0).scale(scale));
    isUsersMove = true;
  };
}

/**
 * Pans by a sideways wheel, or by one finger.
 * @param {HTMLCanvasElement} canvas
 * @param {() => Scene} current
 */
function panSideways(canvas, current) {
  const pan = (/** @type {number} */ pixels) => panBy(current(), pixels / current().pixels);
  canvas.addEventListener("wheel", (event) => {
    const [across, down] = event.shiftKey
      ? [event.deltaX || event.deltaY, 0]
      : [event.deltaX, event.deltaY];
    if (event.ctrlKey || event.metaKey || Math.abs(across) <= Math.abs(down)) return;
    event.preventDefault();
    pan(across * (event.deltaMode ? 16 : 1));
  });
  /** @type {number | null} */
  let lastX = null;
  canvas.addEventListener("pointerdown", ({ pointerType, isPrimary, clientX }) => {
    lastX = pointerType === "touch" && isPrimary ? clientX : null;
  });
  canvas.addEventListener("pointermove", ({ pointerType, clientX }) => {
    if (pointerType !== "touch" || lastX === null || lastX === clientX) return;
    pan(lastX - clientX);
    lastX = clientX;
  });
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {() => Scene} current
 */
export function pointAndType(canvas, current) {
  const tooltip = one("#tooltip", HTMLElement);
  const hide = () => (tooltip.hidden = true);
  const rowAt = (/** @type {MouseEvent} */ { offsetY }) =>
    current().rows.find(({ top, height }) => top <= offsetY && offsetY < top + height);

  canvas.addEventListener("pointermove", (event) => {
    const [scene, row] = [current(), rowAt(event)];
    const isBand = row !== undefined && row.ranks[0] < row.ranks[1];
    const isOnLabel = event.offsetX < GUTTER;
    canvas.classList.toggle("opens", isOnLabel && (isBand || (row?.fold ?? "none") !== "none"));
    if (isOnLabel || event.buttons || event.pointerType === "touch") return hide();
    const time = scene.timeAt(event.offsetX);
    tooltip.replaceChildren(
      ...(row ? describe(scene, { lane: row.lane, time }) : [factList(bandsAt(scene, time))]),
    );
    if (!tooltip.textContent) return hide();
    if (isBand) {
      tooltip.append(
        element("p", { class: "note" }, `The busiest of ranks ${row.ranks.join(" to ")}.`),
      );
    }
    tooltip.hidden = false;
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const fitsBelow = event.clientY + 20 + height < innerHeight;
    tooltip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - width - 20)}px`;
    tooltip.style.top = `${event.clientY + (fitsBelow ? 20 : -12 - height)}px`;
  });
  canvas.addEventListener("pointerleave", hide);
  canvas.addEventListener("wheel", hide, { passive: true, capture: true });

  canvas.addEventListener("click", (event) => {
    const [scene, row] = [current(), rowAt(event)];
    if (!row) return;
    if (event.offsetX < GUTTER) toggleRow(row);
    else pickSpot(scene, { lane: row.lane, time: scene.timeAt(event.offsetX) });
  });

  canvas.addEventListener("keydown", (event) => {
    const action = TIMELINE_KEYS[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    hide();
    action(current());
  });
}
