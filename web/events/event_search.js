// The events that match a filter, in order of time and a page at a time.
import { testsOf } from "huddle/events/event_query.js";

/** @import { Item, LaneReader, Stretch } from "huddle/events/event_lanes.js" */
/** @import { Query } from "huddle/events/event_query.js" */
/** @import { LaneTree } from "huddle/events/lane_tree.js" */

/** @typedef {{tree: LaneTree, reader: LaneReader, query: Query, stretch: Stretch, signal: AbortSignal}} Search */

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
function lanesToRead({ tree, query }) {
    const tests = testsOf(query, tree.timeline);
    const depths = [-1];
    /** @type {Set<number | "spans">} */
    const wanted = new Set();
    for (const [zone, { parent, kind }] of tree.timeline.zones.entries()) {
        if (!zone) continue;
        depths[zone] = depths[parent] + 1;
        if (tests.zone(zone)) wanted.add(kind === "span" ? "spans" : depths[zone]);
    }
    return tree.where((lane) =>
        lane.kind === "zones" || lane.kind === "spans"
            ? wanted.has(lane.kind === "spans" ? lane.kind : lane.depth)
            : tests.texts(lane),
    );
}

/** @param {Search} search */
export const gapOf = (search) =>
    search.reader.gap?.(lanesToRead(search), search.stretch, search.query);

/**
 * Lanes are read one after another. Once the page is full, only up to its end.
 *
 * @param {Search} search
 * @param {number} size
 * @param {Item} [last] Of the page before.
 */
export async function findPage(search, size, last) {
    const { tree, reader, query, signal } = search;
    const stretch = { ...search.stretch, from: Math.max(search.stretch.from, last?.start ?? 0) };
    const tests = testsOf(query, tree.timeline);
    /** @type {(item: Item) => boolean} The server takes a function's name for words. */
    const isNext = (item) =>
        (!last || byTime(item, last) > 0) &&
        (item.text === undefined || tests.text(tree.lanes[item.lane], item.text));
    /** @type {Item[]} */
    const first = [];
    for await (const found of reader.search(lanesToRead(search), stretch, query)) {
        if (signal.aborted) return { items: [], frames: new Map(), hasMore: false };
        first.push(...found.filter(isNext));
        if (first.length <= size) continue;
        first.sort(byTime).length = size + 1;
        stretch.to = Math.min(Math.max(first[size].start, stretch.from) + 1, stretch.to);
    }
    const items = first.sort(byTime).slice(0, size);
    return { items, frames: await framesOf(search, items), hasMore: first.length > size };
}
