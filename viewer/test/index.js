// All tests share one browser, which is slow to start.

import { after } from "node:test";
import { closeBrowser } from "./browser.js";
import "./firefox.js";
import "./links.js";
import "./page.js";
import "./timeline.js";
import "./tree.js";

after(closeBrowser);
