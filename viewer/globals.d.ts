declare const d3: typeof import("./d3.js");
type CanvasZoom = import("d3-zoom").ZoomBehavior<HTMLCanvasElement, unknown>;
