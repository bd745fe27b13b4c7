// The results view: what `optimize`, `compare` or `trial` measured.
import { ask } from "huddle/core/backend.js";
import { paintWith } from "huddle/widgets/canvas.js";
import { ARROWS, el, emptyView, isShortcutFor, showTooltip } from "huddle/core/dom.js";
import { caveatsOf, formatMetric, sectionsOf } from "huddle/results/results_model.js";
import {
    dotsOf,
    drawAxis,
    drawInterval,
    drawRuns,
    hasRatio,
    inkOf,
    Scale,
} from "huddle/results/results_plots.js";
import { techniquesTable } from "huddle/results/results_techniques.js";
import * as state from "huddle/core/state.js";

/** @import { Chart, Results, Row } from "huddle/results/results_model.js" */
/** @typedef {{runs: number[], redraw: () => void, tell: (run: number) => void, canvas: HTMLElement}} Strip */

const RUN = "results.run";
const REACH = 12;
/** @type {Strip[]} The rows that have runs, from the top. */
const strips = [];

const chosen = () => state.getNumbers(RUN, 2) ?? [-1, -1];

/** @param {Parameters<typeof paintWith>[1]} draw */
function plot(draw) {
    const canvas = el("canvas", { role: "cell" });
    paintWith(canvas, draw);
    return canvas;
}

/**
 * @param {Row} row
 * @param {string} metric
 * @param {Scale} scale
 */
function stripOf(row, metric, scale) {
    const [runs, number] = [row.runs ?? [], strips.length];
    const dots = () => dotsOf(scale, runs, canvas.clientWidth, canvas.clientHeight);
    const nearest = (/** @type {MouseEvent} */ event) => {
        const distances = dots().map(([x, y]) => Math.hypot(x - event.offsetX, y - event.offsetY));
        return distances.indexOf(distances.reduce((a, b) => Math.min(a, b), REACH));
    };
    const tell = (/** @type {number} */ run) => {
        const { left, top } = canvas.getBoundingClientRect();
        const dot = dots()[run];
        if (!dot) return showTooltip([]);
        showTooltip(
            [formatMetric(metric, runs[run]), `Run ${run + 1} of ${runs.length}`],
            left + dot[0],
            top + dot[1],
        );
    };
    /** @type {HTMLCanvasElement} */
    const canvas = el("canvas", {
        role: "cell",
        "aria-label": `${runs.length} runs`,
        onpointermove: (/** @type {MouseEvent} */ event) => tell(nearest(event)),
        onpointerleave: () => tell(-1),
        onclick: (/** @type {MouseEvent} */ event) =>
            state.set({ [RUN]: nearest(event) < 0 ? null : [number, nearest(event)] }),
    });
    const redraw = paintWith(canvas, (context, width, height) =>
        drawRuns(
            context,
            width,
            height,
            scale,
            row,
            runs.length && chosen()[0] === number ? chosen()[1] : -1,
        ),
    );
    if (runs.length) strips.push({ runs, redraw, tell, canvas });
    return canvas;
}

/** @param {Row} row */
function ratioText({ ratio, low, high }) {
    const interval =
        typeof high === "number" ? `${low?.toFixed(3)} to ${high.toFixed(3)}` : "too few runs";
    return [el("b", {}, ratio?.toFixed(3)), ` ${interval}`];
}

/**
 * @param {Chart} chart
 * @param {number} margin
 */
function chartOf({ title, metric, rows }, margin) {
    const values = new Scale(rows.flatMap((row) => [row.typical, ...(row.runs ?? [])]));
    const bounds = rows
        .filter(hasRatio)
        .flatMap((row) => [row.ratio, row.high && row.low, row.high, ...(row.luck ?? [])]);
    const ratios = new Scale([1 - 2 * margin, 1 + 2 * margin, ...bounds]);
    /** @type {(kind: string, ...children: import("huddle/core/dom.js").Child[]) => HTMLElement} */
    const cell = (kind, ...children) => el("div", { role: "cell", class: kind }, ...children);
    const lines = rows.map((row) => {
        const label = el("div", { role: "rowheader", title: row.label }, row.label);
        const verdict = el("b", { class: inkOf(row) }, row.verdict);
        if (typeof row.typical !== "number")
            return [label, cell("reason", row.note), cell("verdict", verdict)];
        return [
            label,
            stripOf(row, metric, values),
            cell("median", formatMetric(metric, row.typical)),
            plot((context, width, height) =>
                drawInterval(context, width, height, ratios, row, margin),
            ),
            cell("ratio", ...(hasRatio(row) ? ratioText(row) : [])),
            cell("verdict", verdict, row.note && ` ${row.note}`),
        ];
    });
    const head = [
        el("h3", { role: "columnheader" }, title),
        plot((context, width) =>
            drawAxis(context, width, values, (value) => formatMetric(metric, value)),
        ),
        cell("median faint", "Typical"),
        plot((context, width) => drawAxis(context, width, ratios, String)),
        cell("ratio", "Ratio, 95% interval"),
    ];
    return el(
        "div",
        { class: "results-chart", role: "table", "aria-label": title },
        ...[head, ...lines].map((cells) => el("div", { role: "row" }, ...cells)),
    );
}

/** @param {Results} results */
function describe(results) {
    const { margin, machine, higher_is_better: isHigherBetter } = results;
    const sections = sectionsOf(results);
    const hasLuck = sections.some(({ charts }) => charts[0].rows.some((row) => row.luck));
    const notes = [
        "Each dot is a run.",
        `The band is the margin: within ${Number((100 * margin).toPrecision(6))}%, two sides are equivalent.`,
        hasLuck && "A grey bar is what the luck of a link could give.",
        isHigherBetter && "A higher printed number is better.",
        `Measured on ${machine.cpu}, ${machine.cpus} CPUs, ${machine.kernel}.`,
    ];
    return [
        ...caveatsOf(results).map((text) => el("p", { class: "caveat", role: "note" }, text)),
        ...techniquesTable(results.techniques),
        ...sections.flatMap(({ title, charts }) => [
            el("h2", {}, title),
            ...charts.map((chart) => chartOf(chart, margin)),
        ]),
        el("p", { class: "faint" }, notes.filter(Boolean).join(" ")),
    ];
}

/** @param {KeyboardEvent} event */
function move(event) {
    const [right, down] = ARROWS[event.key] ?? [0, 0];
    if (event.key === "Escape") state.set({ [RUN]: null });
    if (!(down || right) || !strips.length) return;
    event.preventDefault();
    /** @type {(value: number, count: number) => number} */
    const within = (value, count) => Math.max(0, Math.min(Math.floor(value), count - 1));
    const row = within(chosen()[0] + down, strips.length);
    state.set({ [RUN]: [row, within(chosen()[1] + right, strips[row].runs.length)] });
}

function showChosen() {
    const [row, run] = chosen();
    for (const { redraw } of strips) redraw();
    showTooltip([]);
    strips[row]?.canvas.scrollIntoView({ block: "nearest" });
    strips[row]?.tell(run);
}

/** @type {import("huddle/core/app.js").View} */
export const resultsView = {
    id: "results",
    title: "Results",
    keys: [
        ["↑ ↓", "Choose a row"],
        ["← →", "Go through its runs"],
        ["Esc", "Select nothing"],
    ],
    async mount(root) {
        const results = /** @type {Results | null} */ (await ask("results"));
        const command = "huddle compare --html results.html ./old ./new";
        const untimed = "Nothing was timed here.";
        if (!results?.baseline && !results?.techniques)
            return root.append(emptyView(untimed, command));
        try {
            const content = results.baseline
                ? describe(results)
                : [...techniquesTable(results.techniques), el("p", { class: "faint" }, untimed)];
            root.append(el("div", { class: "results", tabindex: -1 }, ...content));
        } catch {
            return root.append(emptyView("These results are not as huddle wrote them.", command));
        }
        addEventListener("keydown", (event) => isShortcutFor(root, event) && move(event));
        state.watch([RUN], showChosen);
        showChosen();
    },
};
