// The memory zones of each process, and what they hold at a moment.
import { askWindow } from "huddle/core/backend.js";

/** @import { LaneWindow, Piece, Timeline } from "huddle/core/types.js" */

/**
 * @typedef {object} MemoryNode
 * @property {string} id
 * @property {number} zone
 * @property {string} name
 * @property {string} path
 * @property {number} peak With the zones below it, as all its metrics are.
 * @property {number} peakTime
 * @property {number} usage A lane.
 * @property {number} [blocks] A lane, if it has allocations of its own.
 * @property {MemoryNode[]} children The highest peak first.
 */

const LANES_AT_ONCE = 1000; // the server takes no more

/** @param {Timeline} timeline */
export const hasMemory = ({ lanes }) => lanes.some(({ kind }) => kind === "usage");

/**
 * A tree for each process.
 *
 * @param {Timeline} timeline
 */
export function memoryTrees({ lanes, memoryZones, processes }) {
    /** @type {Map<string, MemoryNode>} */
    const nodes = new Map();
    /** @type {MemoryNode[]} */
    const roots = [];
    // A zone is numbered after its parent.
    const numbers = [...lanes.keys()].filter((lane) => lanes[lane].kind === "usage");
    for (const usage of numbers.sort((a, b) => lanes[a].owner - lanes[b].owner)) {
        const { process, owner: zone, peak = 0, peakTime = 0 } = lanes[usage];
        const parent = zone ? nodes.get(`${process}.${memoryZones[zone].parent}`) : undefined;
        const { name: program, pid } = processes[process];
        const whole = processes.length > 1 ? `${program.split("/").at(-1)} (${pid})` : "All memory";
        const name = zone ? memoryZones[zone].name : whole;
        const path = parent?.zone ? `${parent.path}/${name}` : name;
        const node = {
            id: `${process}.${zone}`,
            zone,
            name,
            path,
            peak,
            peakTime,
            usage,
            children: [],
        };
        nodes.set(node.id, node);
        (parent?.children ?? roots).push(node);
    }
    lanes.forEach(({ kind, process, owner }, lane) => {
        const node = kind === "allocations" && nodes.get(`${process}.${owner}`);
        if (node) node.blocks = lane;
    });
    for (const { children } of [...nodes.values(), { children: roots }])
        children.sort((a, b) => b.peak - a.peak);
    return { roots, nodes };
}

/** @param {Piece} block */
export const sizeOf = ({ value }) => Math.floor(value / 2);

/** @param {Piece} block */
export const isNeverFreed = ({ value }) => value % 2 === 1;

/**
 * @param {Timeline} timeline
 * @param {number[]} lanes
 * @param {number} time
 */
async function askMoment(timeline, lanes, time) {
    /** @type {[number, LaneWindow][]} */
    const windows = [];
    for (let at = 0; at < lanes.length; at += LANES_AT_ONCE)
        windows.push(
            ...(await askWindow(timeline, lanes.slice(at, at + LANES_AT_ONCE), time, time, 0)),
        );
    return windows;
}

/**
 * The bytes in use, by lane of usage; and the lanes for which that is only an upper bound.
 *
 * @param {Timeline} timeline
 * @param {MemoryNode[]} nodes
 * @param {number} time
 */
export async function askUsage(timeline, nodes, time) {
    const lanes = nodes
        .map(({ usage }) => usage)
        .filter((lane) => timeline.lanes[lane].start <= time);
    /** @type {Map<number, number>} */
    const bytes = new Map();
    /** @type {Set<number>} */
    const joined = new Set();
    for (const [lane, { pieces }] of await askMoment(timeline, lanes, time)) {
        const last = pieces.findLast(({ start }) => start <= time);
        if (!last) continue;
        // A block can come and go within one tick of the clock.
        const before = pieces.findLast(({ end }) => end < time)?.value ?? 0;
        const most = pieces
            .filter(({ start, end }) => start === time && end === time)
            .reduce((most, { high }) => Math.max(most, high), 0);
        // Inside changes that a standalone page has joined, the most of them keeps the spike.
        const isInside = last.end > time;
        bytes.set(lane, isInside ? last.high : most > before ? most : last.value);
        if (isInside && last.low < last.high && time !== timeline.lanes[lane].peakTime)
            joined.add(lane);
    }
    return { bytes, joined };
}

/**
 * The largest of the blocks that are live, in order, by lane of allocations.
 *
 * @param {Timeline} timeline
 * @param {MemoryNode[]} nodes
 * @param {number} time
 */
export async function askLiveBlocks(timeline, nodes, time) {
    const lanes = nodes.flatMap(({ blocks }) => blocks ?? []);
    const isLive = (/** @type {Piece} */ block) =>
        block.start <= time && (block.end > time || isNeverFreed(block));
    return new Map(
        (await askMoment(timeline, lanes, time)).map(([lane, { pieces }]) => [
            lane,
            pieces.filter(isLive).sort((a, b) => b.value - a.value),
        ]),
    );
}
