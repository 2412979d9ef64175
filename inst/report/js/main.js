// Starts the page. R joins the modules of this folder into one script, with this one last, so
// their top-level names must differ, and what runs as a module loads may use only functions
// of the others.

import { followAddress } from "./address.js";
import { makeTablesSortable } from "./tables.js";
import { startTimeline } from "./timeline.js";
import { startTree } from "./tree.js";

document.documentElement.classList.add("scripted");
makeTablesSortable();
if (document.getElementById("tree")) startTree();
if (document.getElementById("timeline")) startTimeline();
followAddress();
