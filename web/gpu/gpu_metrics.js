// Every time and counter of the selected event, with what it means.
import { el } from "huddle/core/dom.js";
import { compared, metricColumns } from "huddle/gpu/gpu_columns.js";
import { Grid } from "huddle/widgets/grid.js";

/** @import { Column } from "huddle/gpu/gpu_columns.js" */
/** @import { GpuEvent, GpuFrames } from "huddle/gpu/gpu_frame.js" */

/**
 * @param {GpuFrames} frames
 * @param {() => GpuEvent} selected
 * @returns {import("huddle/widgets/controls.js").Panel}
 */
export function metricsPanel(frames, selected) {
    /** @type {Grid<Column[]>} */
    const grid = new Grid({
        label: "Figures",
        onSelect: ([{ title, meaning }]) => (detail.textContent = `${title}: ${meaning}`),
    });
    const detail = el("div", { class: "gpu-detail" });
    const rows = metricColumns(frames).map((column) => (frames.old ? compared(column) : [column]));
    grid.setColumns([
        {
            id: "name",
            title: "Figure",
            width: 120,
            isNeverCut: true,
            value: ([{ title }]) => title,
        },
        ...(frames.old ? ["New", "Old", "Δ"] : ["Value"]).map((title, at) => ({
            id: title,
            title,
            width: 76,
            value: (/** @type {Column[]} */ row) => row[at].value(selected()),
            format: (/** @type {number} */ value, /** @type {Column[]} */ row) =>
                row[at].format?.(value, selected()) ?? "",
        })),
        { id: "meaning", title: "Meaning", value: ([{ meaning }]) => meaning ?? "" },
    ]);
    const about = el("div", { class: "gpu-line faint" });
    const update = () => {
        const { device, driver, chosen, repeats } = selected().frame.about;
        const runs = repeats ? `${repeats} timed run${repeats > 1 ? "s" : ""}` : "one cold run";
        about.title = about.textContent = `${chosen} · ${runs} · ${device} · ${driver}`;
        detail.textContent = selected().title;
        grid.setRows(rows.filter((row) => row.some(({ value }) => value(selected()) !== null)));
    };
    return {
        id: "figures",
        title: "Figures",
        element: el("div", { class: "gpu-panel" }, about, grid.element, detail),
        update,
    };
}
