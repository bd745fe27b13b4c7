// The top of the start view: how long it took, and a bar of its phases.
import { el, showTooltip } from "huddle/core/dom.js";
import { formatBytes, formatTime } from "huddle/core/format.js";
import { counted, inkOf, timeOf } from "huddle/start/start_model.js";

/** @import { Explanation, Phase } from "huddle/start/start_model.js" */

const ENDS = { exit: "to exit", until: "to the function of --until", ready: "until ready" };
const PARTS = /** @type {const} */ ([
    ["user_ns", "user"],
    ["kernel_ns", "kernel"],
    ["wait_ns", "waiting"],
]);

/** @type {(ink: string, part?: string) => HTMLElement} */
export const swatch = (ink, part) => el("i", { class: part, style: `--ink: var(--${ink})` });

/** @param {string} text What it has in backticks is code. */
export const prose = (text) =>
    text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? el("code", {}, part) : part));

/** @param {Phase} phase */
function segmentOf(phase) {
    const lines = [
        `${phase.phase}: ${formatTime(phase.ns)}`,
        ...PARTS.map(([key, part]) => `${part}: ${formatTime(phase[key])}`),
    ];
    // Threads can make the parts add up to more than the phase.
    return el(
        "div",
        {
            role: "img",
            "aria-label": lines.join(", "),
            style: `--ink: var(--${inkOf(phase.phase)}); flex-grow: ${phase.ns}`,
            onpointermove: (/** @type {MouseEvent} */ { x, y }) => showTooltip(lines, x, y),
            onpointerleave: () => showTooltip([]),
        },
        ...PARTS.map(([key, part]) =>
            el("i", { class: part, style: `flex-grow: ${Number(phase[key])}` }),
        ),
    );
}

/** @param {Phase[]} phases */
function phasesOf(phases) {
    const whole = timeOf(phases);
    if (!whole) return [];
    /** @type {(mark: HTMLElement, name: string, ns: number) => HTMLElement} */
    const key = (mark, name, ns) => el("span", {}, mark, `${name} `, el("b", {}, formatTime(ns)));
    const steps = phases.map(({ phase, ns }) =>
        el(
            "span",
            {},
            key(swatch(inkOf(phase)), phase, ns),
            ns >= whole / 100 ? ` ${Math.round((100 * ns) / whole)}%` : "",
        ),
    );
    const parts = PARTS.map(([name, part]) =>
        key(
            swatch("series-grey", part),
            part,
            phases.reduce((sum, phase) => sum + phase[name], 0),
        ),
    );
    return [
        el("div", { class: "start-phases" }, ...phases.filter(({ ns }) => ns).map(segmentOf)),
        el(
            "div",
            { class: "start-keys" },
            el("div", { class: "start-legend" }, ...steps),
            el("div", { class: "start-legend" }, ...parts),
        ),
    ];
}

/** @param {Explanation} explanation */
export function headline(explanation) {
    const { program, cold, end, runs, faults, summary, phases } = explanation;
    const { total_ns: total, peak_rss_bytes: peak } = explanation;
    const facts = [
        cold ? "cold" : "warm",
        runs > 1 && `median of ${runs} runs`,
        peak > 0 && `${formatBytes(peak)} peak RSS`,
        faults > 0 && counted(faults, "page fault"),
    ];
    return el(
        "div",
        { class: "start-headline" },
        el(
            "div",
            {},
            el("h2", {}, `${program} takes ${formatTime(total)} ${ENDS[end] ?? ""}`),
            el("span", { class: "faint" }, facts.filter(Boolean).join(" · ")),
        ),
        summary && el("p", {}, ...prose(String(summary))),
        ...phasesOf(phases),
    );
}
