// Starts the page. viewer/bundle.js joins this module and all that it imports into one script.

import { followAddress } from "./address.js";
import { makeTablesLive } from "./tables.js";
import { startTimeline } from "./timeline.js";
import { startTree } from "./tree.js";

document.documentElement.classList.add("scripted");
makeTablesLive();
if (document.getElementById("tree")) startTree();
if (document.getElementById("timeline")) startTimeline();
followAddress();
