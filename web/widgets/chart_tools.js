// The toolbar of a time chart.
import { filterField } from "huddle/widgets/controls.js";
import { el } from "huddle/core/dom.js";
import { formatTime } from "huddle/core/format.js";
import * as state from "huddle/core/state.js";

/** @import { Folds } from "huddle/widgets/section_labels.js" */
/** @import { TimeAxis } from "huddle/widgets/time_axis.js" */

/**
 * @param {TimeAxis} axis
 * @param {Folds} folds
 * @param {{key: string, label: string}} filter
 * @param {HTMLElement[]} own The view's.
 */
export function chartTools(axis, folds, filter, ...own) {
    const whole = el("button", { title: "0", onclick: () => axis.showAll() }, "Whole run");
    const fold = el("button", { onclick: () => folds.toggleAll() });
    const span = el("span", { class: "faint chart-span" });
    const update = () => {
        fold.textContent = folds.isAllClosed ? "Expand all" : "Collapse all";
        span.textContent = `${formatTime(axis.span)} of ${formatTime(axis.duration)}`;
    };
    state.watch([axis.keys.time, folds.key], update);
    const input = filterField(filter.key, filter.label);
    const element = el("div", { class: "toolbar chart-tools" }, input, fold, whole, ...own, span);
    return { element, update };
}
