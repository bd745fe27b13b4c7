// A value over time. Each pixel shows the least and the most in it, so no spike is lost.
import { colour } from "huddle/widgets/canvas.js";
import { formatMoment } from "huddle/widgets/time_axis.js";

/** @import { Row, Scene } from "huddle/widgets/time_chart.js" */
/** @import { Lane, Timeline } from "huddle/core/types.js" */

/**
 * A pixel with no value yet has its least above its most.
 *
 * @param {Scene} scene
 * @param {number} lane
 * @param {Lane} outline
 */
function columnsOf({ axis, windows }, lane, outline) {
    const least = new Float64Array(axis.width).fill(Infinity);
    const most = new Float64Array(axis.width).fill(-Infinity);
    /** @type {(start: number, end: number, low: number, high: number) => void} */
    const cover = (start, end, low, high) => {
        if (end < axis.from || start > axis.to) return;
        const last = Math.min(Math.floor(axis.xOf(end)), axis.width - 1);
        for (let x = Math.min(Math.max(Math.floor(axis.xOf(start)), 0), last); x <= last; x++) {
            least[x] = Math.min(least[x], low);
            most[x] = Math.max(most[x], high);
        }
    };
    const pieces = windows.get(lane)?.pieces ?? [];
    if (outline.kind === "usage") cover(0, outline.start, 0, 0);
    pieces.forEach(({ start, end, value, low, high }, i) => {
        cover(start, end, low, high);
        cover(
            end,
            pieces[i + 1]?.start ?? (end >= outline.end ? axis.duration : end),
            value,
            value,
        );
    });
    return { least, most };
}

/**
 * From zero, unless that would flatten what is in sight: a saw-tooth on a large base, say.
 *
 * @param {number} low
 * @param {number} high
 */
function scaleFor(low, high) {
    return low > high / 2 && low < high
        ? [low, high]
        : [Math.min(low, 0), Math.max(high, low < high ? high : 0)];
}

/**
 * Writes on a backing, against the right edge.
 *
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} right
 * @param {number} y
 */
export function drawCaption(context, text, right, y) {
    context.font = `10px ${colour("font")}`;
    const width = context.measureText(text).width + 6;
    context.fillStyle = colour("background");
    context.globalAlpha = 0.8;
    context.fillRect(right - width, y - 6, width, 12);
    context.globalAlpha = 1;
    context.fillStyle = colour("faint");
    context.fillText(text, right - width + 3, y);
}

/**
 * @param {Timeline} timeline
 * @param {number} lane
 * @param {{name: string, height: number, format: (value: number) => string, exact?: (value: number) => string}} options
 * @returns {Row}
 */
export function plotRow(timeline, lane, { name, height, format, exact = format }) {
    const outline = timeline.lanes[lane];
    return {
        height,
        isPlot: true,
        lanes: [lane],
        draw(context, scene) {
            const { least, most } = columnsOf(scene, lane, outline);
            const [lowest, highest] = [Math.min(...least), Math.max(...most)];
            if (lowest > highest) return;
            const [bottom, top] = scaleFor(lowest, highest);
            const yOf = (/** @type {number} */ value) =>
                Math.round((height - 2) * (1 - (value - bottom) / (top - bottom || 1)));
            const fill = (
                /** @type {string} */ name,
                /** @type {(x: number) => number} */ downTo,
            ) => {
                context.fillStyle = colour(name);
                for (let x = 0; x < least.length; x++)
                    if (least[x] <= most[x])
                        context.fillRect(x, yOf(most[x]), 1, yOf(downTo(x)) - yOf(most[x]) + 1);
            };
            fill("bar", () => bottom);
            // Under the line, where they hide no spike.
            drawCaption(context, format(top), scene.axis.width, 7);
            if (bottom !== 0) drawCaption(context, format(bottom), scene.axis.width, height - 8);
            fill("accent", (x) => least[x]);
        },
        hit(scene, x) {
            const { least, most } = columnsOf(scene, lane, outline);
            const [low, high] = [least[Math.floor(x)], most[Math.floor(x)]];
            if (!(low <= high)) return null;
            const value = low === high ? exact(low) : `${exact(low)} to ${exact(high)}`;
            return { lane, lines: [name, value, `At ${formatMoment(scene.axis.timeAt(x))}`] };
        },
    };
}
