// Controls that the toolbar of every time chart has.
import { el } from "huddle/core/dom.js";
import { formatTime } from "huddle/core/format.js";
import * as state from "huddle/core/state.js";

/** @import { Folds } from "huddle/widgets/section_labels.js" */
/** @import { TimeAxis } from "huddle/widgets/time_axis.js" */

/**
 * @param {TimeAxis} axis
 * @param {Folds} folds
 * @param {{key: string, label: string}} filter
 */
export function chartTools(axis, folds, filter) {
    const whole = el("button", { title: "0", onclick: () => axis.showAll() }, "Whole run");
    const fold = el("button", { onclick: () => folds.toggleAll() });
    const span = el("span", { class: "faint chart-span" });
    const input = el("input", {
        type: "search",
        placeholder: filter.label,
        "aria-label": filter.label,
        oninput: () => state.set({ [filter.key]: input.value }),
    });
    const update = () => {
        fold.textContent = folds.isAllClosed ? "Expand all" : "Collapse all";
        span.textContent = `${formatTime(axis.span)} of ${formatTime(axis.duration)}`;
        input.value = state.get(filter.key);
    };
    state.watch([axis.keys.time, folds.key, filter.key], update);
    return { before: [input, fold, whole], after: span, update };
}
