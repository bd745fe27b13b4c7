// The waterfall: a row for each process, and under it one for each module and file.
import { colour } from "huddle/widgets/canvas.js";
import { el } from "huddle/core/dom.js";
import { filterField } from "huddle/widgets/controls.js";
import { formatTime } from "huddle/core/format.js";
import { matcherFor, partitionPoint } from "huddle/core/search.js";
import { Folds } from "huddle/widgets/section_labels.js";
import { swatch } from "huddle/start/start_headline.js";
import { endOf, entriesOf, inkOf, stepOf } from "huddle/start/start_model.js";
import * as state from "huddle/core/state.js";
import { REACH, TimeAxis } from "huddle/widgets/time_axis.js";
import { NO_LANES, TimeChart } from "huddle/widgets/time_chart.js";
import { drawTexts } from "huddle/timeline/timeline_rows.js";

/** @import { Entry, Explanation, Span } from "huddle/start/start_model.js" */
/** @import { Row, Section } from "huddle/widgets/time_chart.js" */

export const FILTER = "startFilter";
const HEIGHT = 17;
const KINDS = ["search", "load", "relocate", "initialize", "read"];

/**
 * Its left and right edges. It has a pixel at least.
 *
 * @param {TimeAxis} axis
 * @param {Span} span
 */
function edgesOf(axis, { start_ns: start, ns }) {
    const left = Math.floor(axis.xOf(start));
    return [left, Math.max(Math.floor(axis.xOf(start + ns)), left + 1)];
}

/**
 * The process's phases, faintly, and a line that leads the eye from a module's first span to its last.
 *
 * @param {CanvasRenderingContext2D} context
 * @param {TimeAxis} axis
 * @param {Entry} entry
 */
function drawGround(context, axis, { phases, spans, children }) {
    context.globalAlpha = 0.09;
    for (const phase of phases ?? []) {
        const [left, right] = edgesOf(axis, phase);
        context.fillStyle = colour(inkOf(phase.name));
        context.fillRect(left, -3, right - left, HEIGHT + 6);
    }
    context.globalAlpha = 1;
    if (!phases || children.length) return;
    const left = axis.xOf(spans[0].start_ns);
    context.fillStyle = colour("neutral");
    context.fillRect(left, (HEIGHT - 1) / 2, axis.xOf(spans[spans.length - 1].start_ns) - left, 1);
}

/**
 * What a bar says that its colour and its row's label do not.
 *
 * @param {Entry} entry
 * @param {Span} span
 * @returns {[string, string]}
 */
function textsOf({ children }, span) {
    const name = span.kind === "phase" || children.length ? span.name : span.function;
    return name ? [name, formatTime(span.ns)] : [formatTime(span.ns), ""];
}

/**
 * @param {Entry} entry
 * @param {(span: Span) => string[]} describe
 * @returns {Row}
 */
function rowOf(entry, describe) {
    const spans = entry.spans.toSorted((a, b) => b.ns - a.ns);
    return {
        height: HEIGHT,
        lanes: [],
        draw(context, { axis }) {
            drawGround(context, axis, entry);
            // A span goes over one that it is inside of, unless its pixel would overstate it.
            const wide = partitionPoint(spans, ({ ns }) => ns >= axis.span / axis.width);
            for (const span of [...spans.slice(wide).reverse(), ...spans.slice(0, wide)]) {
                const [left, right] = edgesOf(axis, span);
                const width = right - left;
                context.fillStyle = colour(inkOf(stepOf(span)));
                context.fillRect(left, 0, width > 3 ? width - 1 : width, HEIGHT - 1);
                context.fillStyle = colour("on-series");
                if (width > 48) drawTexts(context, textsOf(entry, span), left, width, HEIGHT / 2);
            }
        },
        hit({ axis }, x) {
            const gap = (/** @type {Span} */ span) => {
                const [left, right] = edgesOf(axis, span);
                return Math.max(left - x, x - right + 1, 0);
            };
            const [span] = spans
                .filter((span) => gap(span) <= REACH)
                .sort((a, b) => gap(a) - gap(b) || a.ns - b.ns);
            if (!span) return null;
            const [start, end] = [span.start_ns, span.start_ns + span.ns];
            const piece = { start, end, count: 1, value: 0, low: 0, high: 0 };
            return { lines: describe(span), lane: -1, piece };
        },
    };
}

/**
 * @param {Explanation} explanation
 * @param {Span} span
 */
function tooltipOf({ processes, modules }, span) {
    const { program, parent } = processes[span.process];
    const starter = parent === null ? undefined : processes[parent];
    const isModule = span.kind !== "phase" && span.kind !== "read";
    const module = isModule ? modules.find(({ module }) => module === span.name) : undefined;
    return [
        span.kind === "phase" ? program : span.name,
        span.function,
        `${stepOf(span)}: ${formatTime(span.ns)}, from ${formatTime(span.start_ns)}`,
        span.kind === "phase" && starter && `Started by ${starter.program}`,
        module?.path,
    ].flatMap((line) => line || []);
}

/** @param {Explanation} explanation */
export function waterfall(explanation) {
    const folds = new Folds("startFolds");
    const axis = new TimeAxis({ time: "startTime", range: "startRange", cursor: "startCursor" });
    const chart = new TimeChart(axis, {
        label: "Waterfall",
        onToggle: ({ id }) => folds.toggle(id),
        onClick() {},
        menuFor: ({ piece }) => (piece ? [["Focus on this", () => axis.focus(piece)]] : []),
    });
    const show = () => {
        const [filter, isAsUsual] = [state.get(FILTER).trim(), folds.read()];
        /** @type {(entries: Entry[], indent: number) => Section[]} */
        const sectionsOf = (entries, indent) =>
            entries.flatMap((entry) => {
                const { id, title, note = "", ns, children, isUsuallyOpen = false } = entry;
                const isOpen = children.length ? isAsUsual(id) === isUsuallyOpen : undefined;
                const rows = [rowOf(entry, (span) => tooltipOf(explanation, span))];
                return [
                    { id, title, detail: formatTime(ns), note: () => note, indent, isOpen, rows },
                    ...(isOpen ? sectionsOf(children, indent + 1) : []),
                ];
            });
        chart.show(
            { ...NO_LANES, duration: endOf(explanation.spans) },
            sectionsOf(entriesOf(explanation, filter ? matcherFor(filter) : null), 0),
        );
    };
    state.watch([FILTER, folds.key], show);
    show();
    const kinds = KINDS.filter((kind) => explanation.spans.some((span) => span.kind === kind));
    const tools = el(
        "div",
        { class: "toolbar" },
        filterField(FILTER, "Filter modules, files and processes"),
        el("button", { title: "0", onclick: () => axis.showAll() }, "Whole run"),
        el(
            "div",
            { class: "start-legend" },
            ...kinds.map((kind) => el("span", {}, swatch(inkOf(kind)), kind)),
        ),
    );
    return { elements: [tools, chart.element], shortcuts: chart.shortcuts };
}
