// The views, in the order of their tabs. A new one is one file and one row.
import { functionsView } from "./functions.js";
import { gpuView } from "./gpu_view.js";
import { layoutView } from "./layout.js";
import { resultsView } from "./results.js";
import { timelineView } from "./timeline_view.js";
import { memoryView } from "./memory_view.js";

/** @type {import("./app.js").View[]} */
export const views = [layoutView, functionsView, timelineView, memoryView, resultsView, gpuView];
