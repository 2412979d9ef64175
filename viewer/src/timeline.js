// Draws the timeline whenever its view or its size changes.

/** @import { Scene } from "./scene.js" */
import { onView } from "./address.js";
import { paintRanks, paintTimeAxis } from "./axes.js";
import { paintIterations, paintOnset, paintPhases } from "./bands.js";
import { connectControls, updateControls } from "./controls.js";
import { clearedContext, one } from "./dom.js";
import { pointAndType, zoomByGestures } from "./gestures.js";
import { paintLanes } from "./lanes.js";
import { paintCriticalPath, paintLateCall, paintMessages, paintPick } from "./overlays.js";
import { paintOverview, steerByOverview, surveyTrace } from "./overview.js";
import { GUTTER, makeScene } from "./scene.js";
import { followSeek } from "./seek.js";
import { loadTrace } from "./tiles.js";

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 * @returns {string[]} The layers that there was no room for.
 */
function paintTimeline(canvas, scene) {
  const { width, height, layers } = scene;
  const shows = (/** @type {string} */ layer) =>
    layers.has(layer) && document.querySelector(`#layers [name=${layer}]:enabled`);
  const context = clearedContext(canvas, width, height);
  const crowded = [];
  paintTimeAxis(context, scene);
  paintRanks(context, scene);
  context.save();
  context.beginPath();
  context.rect(GUTTER, 0, width, height);
  context.clip();
  paintLanes(context, scene);
  if (shows("messages") && !paintMessages(context, scene)) crowded.push("messages");
  if (shows("critical")) paintCriticalPath(context, scene);
  paintLateCall(context, scene);
  paintPick(context, scene);
  context.restore();
  paintPhases(context, scene);
  if (shows("iterations") && !paintIterations(context, scene)) crowded.push("iterations");
  paintOnset(context, scene);
  return crowded;
}

export function startTimeline() {
  const trace = loadTrace();
  const [canvas, strip] = ["#lanes", "#overview"].map((id) => one(id, HTMLCanvasElement));
  const { mean, work } = surveyTrace(trace);
  /** @type {Scene | null} */
  let scene = null;
  let frame = 0;
  const current = () =>
    (scene ??= makeScene(trace, Math.max(canvas.clientWidth, 2 * GUTTER), work));
  const syncGestures = zoomByGestures(canvas, current);

  const draw = () => {
    const start = performance.now();
    cancelAnimationFrame(frame);
    frame = 0;
    const crowded = paintTimeline(canvas, current());
    paintOverview(strip, current(), mean);
    updateControls(current(), crowded, current);
    syncGestures(current());
    performance.clearMeasures("timeline");
    performance.measure("timeline", { start });
  };
  /** @param {boolean} isUrgent */
  const redraw = (isUrgent) => {
    scene = null;
    if (!isUrgent) return void (frame ||= requestAnimationFrame(draw));
    followSeek(current());
    draw();
  };

  onView(redraw);
  new ResizeObserver(() => canvas.clientWidth !== scene?.width && redraw(false)).observe(canvas);
  connectControls(current);
  pointAndType(canvas, current);
  steerByOverview(strip, trace);
}
