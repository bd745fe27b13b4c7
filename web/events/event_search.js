// The events that match a filter, in order of time and a page at a time.
import { PAGE } from "huddle/events/event_lanes.js";
import { matcherFor } from "huddle/core/search.js";

/** @import { Item, LaneReader, Stretch } from "huddle/events/event_lanes.js" */
/** @import { LaneTree } from "huddle/events/lane_tree.js" */

/** @typedef {{tree: LaneTree, reader: LaneReader, filter: string, stretch: Stretch, signal: AbortSignal}} Search */

/** @type {(a: Item, b: Item) => number} */
const byTime = (a, b) => a.start - b.start || a.lane - b.lane || a.row - b.row;

/**
 * The frame that each item begins in.
 *
 * @param {Search} search
 * @param {Item[]} items
 */
async function framesOf({ tree, reader }, items) {
    const processOf = (/** @type {Item} */ item) => tree.lanes[item.lane].process;
    /** @type {Map<Item, Item | undefined>} */
    const frames = new Map();
    for (const process of new Set(items.map(processOf))) {
        const [lane] = tree.frames(process);
        if (lane === undefined) continue;
        const own = items.filter((item) => processOf(item) === process);
        const starts = own.map(({ start }) => start);
        for (const [at, frame] of (await reader.at(lane, starts)).entries())
            frames.set(own[at], frame);
    }
    return frames;
}

/**
 * A lane has the zones of one depth, so the outline rules out most lanes without a look at them.
 *
 * @param {Search} search
 */
function lanesToRead({ tree, filter }) {
    const matches = matcherFor(filter);
    const depths = [-1];
    const wanted = new Set();
    for (const { parent, name } of tree.timeline.zones.slice(1)) {
        depths.push(depths[parent] + 1);
        if (matches(name)) wanted.add(depths.at(-1));
    }
    return tree.where(
        ({ kind, depth }) =>
            kind === "messages" || kind === "samples" || wanted.has(kind === "spans" ? 0 : depth),
    );
}

/**
 * Lanes are read one after another. Once the page is full, only up to its end.
 *
 * @param {Search} search
 * @param {Item} [last] Of the page before.
 */
export async function findPage(search, last) {
    const { reader, filter, signal } = search;
    const stretch = { ...search.stretch, from: Math.max(search.stretch.from, last?.start ?? 0) };
    const lanes = lanesToRead(search);
    /** @type {Item[]} */
    let first = [];
    for await (const found of reader.search(lanes, stretch, filter)) {
        if (signal.aborted) break;
        const unseen = found.filter((item) => !last || byTime(item, last) > 0);
        first = first
            .concat(unseen)
            .sort(byTime)
            .slice(0, PAGE + 1);
        if (first.length > PAGE) stretch.to = Math.max(first[PAGE].start, stretch.from) + 1;
    }
    const items = first.slice(0, PAGE);
    return { items, frames: await framesOf(search, items), hasMore: first.length > PAGE };
}
