// Rows of a time chart for what the page holds whole: bars, and a heat map.
import { colour, colourOfName } from "huddle/widgets/canvas.js";
import { partitionPoint } from "huddle/core/search.js";
import { REACH } from "huddle/widgets/time_axis.js";
import { drawTexts } from "huddle/timeline/timeline_rows.js";

/** @import { GpuEvent } from "huddle/gpu/gpu_frame.js" */
/** @import { Interval, TimeAxis } from "huddle/widgets/time_axis.js" */
/** @import { Hit, Row } from "huddle/widgets/time_chart.js" */

/**
 * @typedef {object} Bar
 * @property {number} start
 * @property {number} end
 * @property {GpuEvent} event What a click selects.
 * @property {string} name
 * @property {string} hue Bars with the same one have the same colour.
 */

const BAR_HEIGHT = 18;
const HEAT_HEIGHT = 14;
const HEAT_CELL = 4; // pixels
const LABEL_ROOM = 80;
const RAMP = 5;

/**
 * Its value stands for the event: see `eventOf`.
 *
 * @type {(interval: Interval, event: GpuEvent, lines: string[]) => Hit}
 */
const hitOf = ({ start, end }, { id, frame }, lines) => ({
    lines,
    lane: -1 - frame.side,
    piece: { start, end, count: 1, value: id, low: 0, high: 0 },
});

/** @param {Hit | null} hit The key of the event that it is of, if it is of these rows. */
export const eventOf = (hit) =>
    hit?.piece && hit.lane < 0 ? `${hit.lane < -1 ? "old" : ""}${hit.piece.value}` : null;

/**
 * @template {Bar} Kind
 * @param {Kind[]} bars In order, and not overlapping.
 * @param {object} manner
 * @param {(bar: Kind) => string[]} manner.describe The second line is written in the bar too.
 * @param {(bar: Kind) => boolean} [manner.isSelected]
 * @param {boolean} [manner.isSparse] Names may be written between the bars.
 * @returns {Row}
 */
export function barRow(bars, { describe, isSelected, isSparse }) {
    return {
        height: BAR_HEIGHT,
        lanes: [],
        draw(context, { axis }) {
            let reached = -Infinity;
            let outline;
            for (
                let at = partitionPoint(bars, ({ end }) => end < axis.from);
                bars[at]?.start <= axis.to;
                at++
            ) {
                const bar = bars[at];
                const left = Math.floor(axis.xOf(bar.start));
                const width = Math.max(Math.floor(axis.xOf(bar.end)) - left, 1);
                if (isSelected?.(bar)) outline = { left, width };
                if (left + width <= reached) continue;
                reached = left + width;
                context.fillStyle = colourOfName(bar.hue);
                context.fillRect(left, 0, width > 3 ? width - 1 : width, BAR_HEIGHT - 1);
                // A bar that is too short for its name has it in the gap after it.
                const gap = (bars[at + 1] ? axis.xOf(bars[at + 1].start) : axis.width) - reached;
                const isBeside = isSparse && width < LABEL_ROOM && gap > width;
                const [x, room] = isBeside ? [reached, gap] : [left, width];
                context.fillStyle = colour(isBeside ? "text" : "on-series");
                if (room > 24)
                    drawTexts(context, [bar.name, describe(bar)[1]], x, room, BAR_HEIGHT / 2);
            }
            context.strokeStyle = colour("text");
            context.lineWidth = 2;
            if (outline) context.strokeRect(outline.left, 0, outline.width, BAR_HEIGHT - 2);
        },
        hit({ axis }, x) {
            const bar = axis.itemAt(bars, x);
            return bar ? hitOf(bar, bar.event, describe(bar)) : null;
        },
    };
}

/**
 * Those in sight, in groups: one that is wide enough stands alone, and the rest share cells.
 *
 * @param {Bar[]} bars
 * @param {TimeAxis} axis
 */
function cellsOf(bars, axis) {
    /** @type {{left: number, right: number, first: number, count: number}[]} */
    const cells = [];
    for (
        let at = partitionPoint(bars, ({ end }) => end < axis.from);
        bars[at]?.start <= axis.to;
        at++
    ) {
        const [left, right] = [
            Math.floor(axis.xOf(bars[at].start)),
            Math.floor(axis.xOf(bars[at].end)),
        ];
        const last = cells.at(-1);
        if (last && (right - last.left <= HEAT_CELL || left === last.left))
            Object.assign(last, { right: Math.max(last.right, right), count: last.count + 1 });
        else cells.push({ left, right: Math.max(right, left + 1), first: at, count: 1 });
    }
    return cells;
}

/**
 * The more there is in a cell, against the most in sight, the further along the ramp it is.
 *
 * @param {Bar[]} bars Those that have any heat.
 * @param {(event: GpuEvent) => number} heatOf
 * @param {(events: GpuEvent[]) => string[]} describe
 * @returns {Row}
 */
export function heatRow(bars, heatOf, describe) {
    const sums = [0];
    for (const [at, { event }] of bars.entries()) sums.push(sums[at] + heatOf(event));
    return {
        height: HEAT_HEIGHT,
        lanes: [],
        draw(context, { axis }) {
            const cells = cellsOf(bars, axis);
            const heats = cells.map(({ first, count }) => sums[first + count] - sums[first]);
            const most = Math.max(...heats, RAMP);
            for (const [at, { left, right, count }] of cells.entries()) {
                context.fillStyle = colour(`ramp-${Math.ceil((RAMP * heats[at]) / most) - 1}`);
                context.fillRect(
                    left,
                    1,
                    right - left - Number(count === 1 && right - left > HEAT_CELL),
                    HEAT_HEIGHT - 2,
                );
            }
        },
        hit({ axis }, x) {
            const cell = cellsOf(bars, axis).findLast(
                ({ left, right }) => left <= x && x <= right + REACH,
            );
            if (!cell) return null;
            const inside = bars.slice(cell.first, cell.first + cell.count);
            const interval = { start: inside[0].start, end: inside[cell.count - 1].end };
            return hitOf(interval, inside[0].event, describe(inside.map(({ event }) => event)));
        },
    };
}
