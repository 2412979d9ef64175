// What the page takes from d3. `viewer/vendor.js` bundles it into inst/report/d3.min.js.

import { scaleLinear } from "d3-scale";
import { select } from "d3-selection";
import { zoom, zoomIdentity } from "d3-zoom";

export { scaleLinear, select, zoom, zoomIdentity };
