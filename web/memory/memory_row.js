// A memory zone over time: its plot, which makes room for its allocations once they can be told apart.
import { colour, colourOfName, fillFittedText } from "huddle/widgets/canvas.js";
import { formatBytes, formatCount, formatTime } from "huddle/core/format.js";
import { isNeverFreed, sizeOf } from "huddle/memory/memory_tree.js";
import { drawCaption, plotRow } from "huddle/widgets/plot_row.js";
import { clamp, formatMoment } from "huddle/widgets/time_axis.js";

/** @import { MemoryNode } from "huddle/memory/memory_tree.js" */
/** @import { Row, Scene } from "huddle/widgets/time_chart.js" */
/** @import { Piece, Timeline } from "huddle/core/types.js" */

const HEIGHTS = { plot: 36, withBlocks: 56, enlarged: 300 };
const BLOCK_HEIGHT = 14;
const LEAST_BLOCK_HEIGHT = 3;
const LEGIBLE = 4; // pixels of life, for one block at least
const CHANGE_ROOM = 6; // pixels for each block that begins or ends in sight

/** @param {number} bytes */
export const formatExactBytes = (bytes) => `${formatCount(bytes)} B`;

/**
 * @param {MemoryNode} node
 * @param {Piece} block
 */
export function describeBlock({ path }, block) {
    return [
        `${formatExactBytes(sizeOf(block))} in ${path}`,
        isNeverFreed(block) ? "Never freed" : `Lived ${formatTime(block.end - block.start)}`,
        `Allocated at ${formatMoment(block.start)}`,
    ];
}

/**
 * Puts each block on the first line that is free. Those that span the sight take what is left.
 *
 * @param {Piece[]} changing In order of their starts.
 * @param {Piece[]} spanning
 * @param {number} room In pixels.
 */
function stack(changing, spanning, room) {
    const most = Math.floor(room / LEAST_BLOCK_HEIGHT);
    /** @type {Piece[][]} */
    const lines = [];
    for (const block of changing) {
        const free = lines.find((line) => line[line.length - 1].end <= block.start);
        if (free) free.push(block);
        else if (lines.length < most) lines.push([block]);
    }
    // They do not get to thin the others out of their labels.
    const left = Math.max(Math.floor(room / BLOCK_HEIGHT) - lines.length, 0);
    const largest = spanning.sort((a, b) => b.value - a.value).slice(0, left);
    lines.push(...largest.map((block) => [block]));
    return { lines, pitch: Math.min(Math.floor(room / lines.length), BLOCK_HEIGHT) };
}

/**
 * Null while the plot says more than the blocks would.
 *
 * @param {Scene} scene
 * @param {number | undefined} lane
 * @param {number} room
 * @param {boolean} isWanted At any zoom.
 */
function layOutBlocks({ axis, windows }, lane, room, isWanted) {
    const window = lane === undefined ? undefined : windows.get(lane);
    const blocks = window?.pieces.filter((block) => axis.isInSight(block)) ?? [];
    if (!window || blocks.length === 0) return null;
    const spans = (/** @type {Piece} */ { start, end }) => start < axis.from && end > axis.to;
    const changing = blocks.filter((block) => !spans(block));
    const isLegible =
        axis.span < axis.duration &&
        !window.isPartial &&
        changing.length * CHANGE_ROOM <= axis.width &&
        (changing.length ? changing : blocks).some(
            ({ start, end }) => axis.xOf(end) - axis.xOf(start) >= LEGIBLE,
        );
    if (!isLegible && !isWanted) return null;
    const { lines, pitch } = stack(changing, blocks.filter(spans), room);
    const hasMore = lines.flat().length < blocks.length;
    return {
        lines,
        pitch,
        caption: window.isPartial
            ? "only the largest blocks"
            : hasMore && (isWanted ? "and more" : "enlarge for more"),
    };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Scene} scene
 * @param {MemoryNode} node
 * @param {Piece} block
 * @param {number} top
 * @param {number} pitch
 */
function drawBlock(context, { axis }, { name }, block, top, pitch) {
    const left = Math.floor(axis.xOf(block.start));
    const width = Math.max(Math.floor(axis.xOf(block.end)) - left - 1, 1);
    context.fillStyle = colourOfName(name);
    context.fillRect(left, top, width, pitch - 1);
    if (pitch < 11) return;
    const [x, size] = [Math.max(left, 0) + 3, formatBytes(sizeOf(block))];
    const room = left + width - x - 2;
    context.fillStyle = colour("on-series");
    if (room > 34)
        fillFittedText(context, room > 110 ? `${size}  ${name}` : size, x, top + pitch / 2, room);
}

/**
 * @param {Timeline} timeline
 * @param {MemoryNode} node
 * @param {boolean} isEnlarged
 * @returns {Row}
 */
export function memoryRow(timeline, node, isEnlarged) {
    const { usage, blocks, path: name } = node;
    const height = HEIGHTS[isEnlarged ? "enlarged" : blocks === undefined ? "plot" : "withBlocks"];
    const top = isEnlarged ? 90 : 28; // of the blocks
    const plotOf = (/** @type {number} */ height) =>
        plotRow(timeline, usage, { name, height, format: formatBytes, exact: formatExactBytes });
    const layOut = (/** @type {Scene} */ scene) =>
        layOutBlocks(scene, blocks, height - top, isEnlarged);
    return {
        height,
        isPlot: true,
        lanes: blocks === undefined ? [usage] : [usage, blocks],
        draw(context, scene) {
            const layout = layOut(scene);
            plotOf(layout ? top - 1 : height).draw(context, scene);
            if (!layout) return;
            const { lines, pitch, caption } = layout;
            context.font = `11px ${colour("font")}`;
            lines.forEach((line, i) =>
                line.forEach((block) =>
                    drawBlock(context, scene, node, block, top + i * pitch, pitch),
                ),
            );
            if (caption) drawCaption(context, caption, scene.axis.width, height - 7);
        },
        hit(scene, x, y) {
            const layout = layOut(scene);
            const { axis } = scene;
            const gap = (/** @type {Piece} */ { start, end }) =>
                Math.abs(x - clamp(x, axis.xOf(start), axis.xOf(end)));
            const line = layout?.lines[Math.floor((y - top) / layout.pitch)] ?? [];
            const [piece] = line.filter((block) => gap(block) <= 2).sort((a, b) => gap(a) - gap(b));
            if (piece && blocks !== undefined)
                return { lane: blocks, piece, lines: describeBlock(node, piece) };
            return plotOf(height).hit(scene, x, y);
        },
    };
}
