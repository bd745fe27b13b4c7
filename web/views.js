// The views, in the order of their tabs. A new one is one file and one row.
import { functionsView } from "huddle/functions/functions.js";
import { gpuView } from "huddle/gpu/gpu_view.js";
import { layoutView } from "huddle/layout/layout.js";
import { resultsView } from "huddle/results/results.js";
import { startView } from "huddle/start/start_view.js";
import { timelineView } from "huddle/timeline/timeline_view.js";
import { memoryView } from "huddle/memory/memory_view.js";

/** @type {import("huddle/core/app.js").View[]} */
export const views = [
    layoutView,
    functionsView,
    timelineView,
    memoryView,
    resultsView,
    gpuView,
    startView,
];
