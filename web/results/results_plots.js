// The small plots of the results view: every run of a row, and its ratio against the margin.
import { colour } from "huddle/widgets/canvas.js";
import { roundTicks } from "huddle/core/format.js";

/** @import { Row } from "huddle/results/results_model.js" */

const INSET = 24;

/** A range of values across a plot. */
export class Scale {
    /** @param {(number | null | undefined)[]} values */
    constructor(values) {
        const known = values.flatMap((value) => (typeof value === "number" ? [value] : []));
        const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 0);
        const high = known.reduce((a, b) => Math.max(a, b), low);
        const slack = Math.max((high - low) * 0.03, Math.abs(high) * 0.02) || 1;
        this.from = low < 0 ? low - slack : Math.max(low - slack, 0);
        this.to = high + slack;
    }

    /**
     * @param {number} value
     * @param {number} width
     */
    x(value, width) {
        return INSET + ((value - this.from) / (this.to - this.from)) * (width - 2 * INSET);
    }

    /** @param {number} width */
    ticks(width) {
        return roundTicks(this.from, this.to, width / 70);
    }
}

/** @type {Record<string, string | undefined>} */
const INKS = { faster: "good", smaller: "good", slower: "bad", larger: "bad", baseline: "faint" };

/** @param {Row} row */
export const inkOf = (row) => INKS[row.verdict ?? ""] ?? "text";

/**
 * Runs are spread downwards by the golden ratio, so that few hide one another.
 *
 * @param {Scale} scale
 * @param {number[]} runs
 * @param {number} width
 * @param {number} height
 */
export function dotsOf(scale, runs, width, height) {
    return runs.map((run, i) => [
        scale.x(run, width),
        6 + ((0.5 + i * 0.618034) % 1) * (height - 12),
    ]);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number[]} centre
 * @param {number} radius
 */
function circle(context, [x, y], radius) {
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} width
 * @param {number} height
 * @param {Scale} scale
 * @param {Row} row
 * @param {number} chosen The run to ring, or -1.
 */
export function drawRuns(context, width, height, scale, row, chosen) {
    context.fillStyle = colour("line");
    for (const tick of scale.ticks(width))
        context.fillRect(Math.round(scale.x(tick, width)), 0, 1, height);
    const dots = dotsOf(scale, row.runs ?? [], width, height);
    context.fillStyle = colour(inkOf(row));
    context.globalAlpha = dots.length > 100 ? 0.3 : 0.6;
    for (const dot of dots) {
        circle(context, dot, dots.length > 100 ? 2 : 3);
        context.fill();
    }
    context.globalAlpha = 1;
    context.fillStyle = context.strokeStyle = colour("text");
    context.fillRect(Math.round(scale.x(row.typical ?? NaN, width)) - 1, 2, 2, height - 4);
    if (!dots[chosen]) return;
    circle(context, dots[chosen], 5);
    context.stroke();
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} width
 * @param {number} height
 * @param {Scale} scale
 * @param {Row} row
 * @param {number} margin
 */
export function drawInterval(context, width, height, scale, row, margin) {
    /** @type {(ink: string, range: number[], thickness: number) => void} */
    const bar = (ink, range, thickness) => {
        const [from, to] = range.map((ratio) => Math.round(scale.x(ratio, width)));
        context.fillStyle = colour(ink);
        context.fillRect(from, (height - thickness) / 2, Math.max(to - from, 1), thickness);
    };
    bar("selection", [1 - margin, 1 + margin], height);
    bar("faint", [1, 1], height);
    if (!hasRatio(row)) return;
    if (row.luck) bar("neutral", row.luck, 12);
    if (typeof row.high === "number") bar(inkOf(row), [row.low ?? 0, row.high], 4);
    context.fillStyle = colour(inkOf(row));
    circle(context, [scale.x(row.ratio ?? 1, width), height / 2], 5);
    context.fill();
}

/** @param {Row} row */
export const hasRatio = (row) => typeof row.ratio === "number" && row.verdict !== "baseline";

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} width
 * @param {Scale} scale
 * @param {(value: number) => string} format
 */
export function drawAxis(context, width, scale, format) {
    context.fillStyle = colour("faint");
    context.textAlign = "center";
    context.font = `11px ${colour("font")}`;
    for (const tick of scale.ticks(width)) context.fillText(format(tick), scale.x(tick, width), 12);
}
