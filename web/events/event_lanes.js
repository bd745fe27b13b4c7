// What the event list asks of lanes, and the server's answers. event_lanes_embedded.js gives the
// same from a standalone page.
import { ask } from "huddle/core/backend.js";

/** @import { Query } from "huddle/events/event_query.js" */

/**
 * An item is in it if they share some time. An instant at `to` is in it only if `closed` is 1.
 *
 * @typedef {{from: number, to: number, closed?: number}} Stretch
 */

/**
 * The rows of a lane that are in a stretch, the events that they stand for, and their time in it.
 *
 * @typedef {{lane: number, first: number, count: number, events: number, time: number}} Run
 */

/**
 * @typedef {object} Item
 * @property {number} lane
 * @property {number} row
 * @property {number} number Of the lane's events, from 0. It is `row` unless some were joined.
 * @property {number} count Above 1 for a group, or for joined events.
 * @property {number} start
 * @property {number} end
 * @property {number} value As in a Piece.
 * @property {number} innerCount Of the zones right inside it.
 * @property {number} innerTime
 * @property {string} [text]
 */

/**
 * A part of the statistics of a stretch. Parts add up.
 *
 * @typedef {object} Tally
 * @property {[zone: number, count: number, total: number, longest: number][]} zones
 * @property {[samples: number, stack: string][]} stacks
 * @property {number} [joined] Events that could not be told apart, and so are left out.
 */

/**
 * What a search misses because events were joined.
 *
 * @typedef {object} Gap
 * @property {number} found The matches that have a row to themselves.
 * @property {number} joined The events that could not be searched.
 * @property {number} [total] All matches, where the outline tells.
 */

/**
 * @typedef {object} LaneReader
 * @property {(lanes: number[], stretch: Stretch) => Promise<Run[]>} runs
 * @property {(run: Run, stride: number) => Promise<Item[]>} items At most PAGE, of `stride` rows each.
 * @property {(lane: number, times: number[]) => Promise<(Item | undefined)[]>} at The item at each time.
 * @property {(lanes: number[], stretch: Stretch, query: Query) => AsyncIterable<Item[]>} search
 *     Lane after lane. The stretch may be shortened meanwhile.
 * @property {(lanes: number[], stretch: Stretch, query: Query) => Gap | undefined} [gap]
 * @property {(lanes: number[], stretch: Stretch) => AsyncIterable<Tally>} tally
 */

/** @typedef {[number, number, number, number, number, number, number, number, string?]} PackedItem */

export const PAGE = 1000;
const NUMBERS_IN_URL = 500;

/** @param {number[]} numbers */
const inParts = (numbers) =>
    Array.from({ length: Math.ceil(numbers.length / NUMBERS_IN_URL) }, (_, at) =>
        numbers.slice(at * NUMBERS_IN_URL, (at + 1) * NUMBERS_IN_URL),
    );

/**
 * @param {PackedItem} packed
 * @returns {Item}
 */
function unpack([lane, row, count, start, end, value, innerCount, innerTime, text]) {
    return { lane, row, number: row, count, start, end, value, innerCount, innerTime, text };
}

/**
 * The server reads for some milliseconds at a time, and says where to go on.
 *
 * @param {string} route
 * @param {number[]} lanes
 * @param {Stretch} stretch
 * @param {Record<string, number | number[]>} [more]
 * @returns {AsyncIterable<unknown>}
 */
async function* scan(route, lanes, stretch, more) {
    for (let done = 0, first = 0; done < lanes.length;) {
        const some = lanes.slice(done, done + NUMBERS_IN_URL);
        const answer = await ask(route, { lanes: some, first, ...stretch, ...more });
        const { next } = /** @type {{next: [number, number]}} */ (answer);
        [done, first] = [done + next[0], next[1]];
        yield answer;
    }
}

/** @type {LaneReader} */
export const serverReader = {
    async runs(lanes, stretch) {
        const answers = inParts(lanes).map((some) =>
            ask("event-runs", { lanes: some, ...stretch }),
        );
        const rows = /** @type {number[][][]} */ (await Promise.all(answers));
        return rows
            .flat()
            .map(([lane, first, count, time]) => ({ lane, first, count, events: count, time }));
    },

    async items({ lane, first, count }, stride) {
        const rows = await ask("event-items", { lane, first, count, stride });
        return /** @type {PackedItem[]} */ (rows).map(unpack);
    },

    async at(lane, times) {
        const answers = inParts(times).map((some) => ask("event-at", { lane, times: some }));
        const rows = /** @type {(PackedItem | null)[][]} */ (await Promise.all(answers));
        return rows.flat().map((row) => (row ? unpack(row) : undefined));
    },

    async *search(lanes, stretch, { filter, zone = 0 }) {
        const words = zone ? [] : [...new TextEncoder().encode(filter.replace(/\s+/g, " "))];
        for await (const answer of scan("event-search", lanes, stretch, { words, zone }))
            yield /** @type {{rows: PackedItem[]}} */ (answer).rows.map(unpack);
    },

    tally: (lanes, stretch) =>
        /** @type {AsyncIterable<Tally>} */ (scan("event-tally", lanes, stretch)),
};
