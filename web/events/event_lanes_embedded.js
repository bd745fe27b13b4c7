// The event list's questions, answered from a standalone page's own lanes. A row is one piece.
import { PAGE } from "huddle/events/event_lanes.js";
import { testsOf } from "huddle/events/event_query.js";
import { partitionPoint } from "huddle/core/search.js";

/** @import { Item, LaneReader, Run, Stretch, Tally } from "huddle/events/event_lanes.js" */
/** @import { Query } from "huddle/events/event_query.js" */
/** @import { LaneTree } from "huddle/events/lane_tree.js" */
/** @import { LaneWindow, Piece } from "huddle/core/types.js" */

const WAS_OPEN = 2;

/**
 * A joined piece's time is taken to be spread evenly over it.
 *
 * @param {Piece} piece
 * @param {Stretch} stretch
 */
function clip({ start, end, count, high }, { from, to }) {
    const inside = Math.max(Math.min(end, to) - Math.max(start, from), 0);
    return count > 1 && inside > 0 ? Math.round((high * inside) / (end - start)) : inside;
}

/** @implements {LaneReader} */
export class EmbeddedReader {
    #tree;
    #lanes;
    /** @type {Map<number, number[]>} For each lane, how many events come before each row. */
    #numbers = new Map();

    /**
     * @param {LaneTree} tree
     * @param {Map<number, LaneWindow>} lanes
     */
    constructor(tree, lanes) {
        this.#tree = tree;
        this.#lanes = lanes;
        for (const [lane, { pieces }] of lanes) {
            const numbers = [0];
            for (const { count } of pieces) numbers.push(numbers[numbers.length - 1] + count);
            this.#numbers.set(lane, numbers);
        }
    }

    /** @param {number} lane */
    #pieces(lane) {
        return this.#lanes.get(lane)?.pieces ?? [];
    }

    /**
     * @param {number} lane
     * @param {Stretch} stretch
     * @returns {Run}
     */
    #run(lane, stretch) {
        const { from, to, closed = 0 } = stretch;
        const pieces = this.#pieces(lane);
        const first = partitionPoint(pieces, ({ start, end }) => start < from && end <= from);
        const last = partitionPoint(
            pieces,
            ({ start, end }) => start < to + (start === end ? closed : 0),
        );
        let time = 0;
        for (let row = first; row < last; row++) time += clip(pieces[row], stretch);
        const count = Math.max(last - first, 0);
        const numbers = this.#numbers.get(lane) ?? [0];
        return { lane, first, count, events: numbers[first + count] - numbers[first], time };
    }

    /**
     * @param {number} lane
     * @param {number} row
     * @param {number} rows
     * @returns {Item}
     */
    #item(lane, row, rows) {
        const { start, value, text } = this.#pieces(lane)[row];
        const { end } = this.#pieces(lane)[row + rows - 1];
        const numbers = this.#numbers.get(lane) ?? [];
        const [number, count] = [numbers[row], numbers[row + rows] - numbers[row]];
        const below = this.#tree.below(lane);
        const inner = this.#run(rows === 1 ? (below ?? -1) : -1, {
            from: start,
            to: end,
            closed: 1,
        });
        return {
            lane,
            row,
            number,
            count,
            start,
            end,
            value,
            text,
            innerCount: inner.events,
            innerTime: inner.time,
        };
    }

    /** @type {LaneReader["runs"]} */
    async runs(lanes, stretch) {
        return lanes.map((lane) => this.#run(lane, stretch));
    }

    /** @type {LaneReader["items"]} */
    async items({ lane, first, count }, stride) {
        return Array.from({ length: Math.ceil(count / stride) }, (_, at) =>
            this.#item(lane, first + at * stride, Math.min(stride, count - at * stride)),
        );
    }

    /** @type {LaneReader["at"]} */
    async at(lane, times) {
        return times.map((from) => {
            const { first, count } = this.#run(lane, { from, to: from + 1 });
            return count ? this.#item(lane, first + count - 1, 1) : undefined;
        });
    }

    /**
     * A joined row goes by the one name that it has.
     *
     * @param {number} lane
     * @param {Stretch} stretch
     * @param {Query} query
     */
    #matchingRows(lane, stretch, query) {
        const tests = testsOf(query, this.#tree.timeline);
        const { first, count } = this.#run(lane, stretch);
        return Array.from({ length: count }, (_, at) => first + at).filter((row) => {
            const { value, text } = this.#pieces(lane)[row];
            return text === undefined
                ? tests.zone(value >> 2)
                : tests.text(this.#tree.lanes[lane], text);
        });
    }

    /** @type {LaneReader["search"]} */
    async *search(lanes, stretch, query) {
        for (const lane of lanes) {
            const rows = this.#matchingRows(lane, stretch, query);
            const isWanted = (/** @type {number} */ row) =>
                this.#pieces(lane)[row].start <= stretch.to;
            for (let at = 0; at < rows.length && isWanted(rows[at]); at += PAGE)
                yield rows.slice(at, at + PAGE).map((row) => this.#item(lane, row, 1));
        }
    }

    /** @type {NonNullable<LaneReader["gap"]>} */
    gap(lanes, stretch, query) {
        const { timeline } = this.#tree;
        const [zones, texts] = [0, 1].map(() => ({ found: 0, joined: 0 }));
        for (const lane of lanes) {
            const pieces = this.#pieces(lane);
            const sums = pieces[0]?.text === undefined ? zones : texts;
            const { first, count } = this.#run(lane, stretch);
            for (const piece of pieces.slice(first, first + count))
                if (piece.count > 1) sums.joined += piece.count;
            for (const row of this.#matchingRows(lane, stretch, query))
                if (pieces[row].count === 1) sums.found++;
        }
        const gap = { found: zones.found + texts.found, joined: zones.joined + texts.joined };
        if (!gap.joined) return undefined;
        if (texts.joined || stretch.from > 0 || stretch.to <= timeline.duration) return gap;
        const tests = testsOf(query, timeline);
        let total = texts.found;
        for (const [zone, { count, uncounted = 0 }] of timeline.zones.entries())
            if (tests.zone(zone)) total += count + uncounted;
        return total > gap.found ? { ...gap, total } : undefined;
    }

    /** @type {LaneReader["tally"]} */
    async *tally(lanes, stretch) {
        /** @type {Required<Tally>} */
        const tally = { zones: [], stacks: [], joined: 0 };
        for (const lane of lanes) {
            const { first, count } = this.#run(lane, stretch);
            for (const piece of this.#pieces(lane).slice(first, first + count)) {
                const time = clip(piece, stretch);
                if (piece.count > 1) tally.joined += piece.count;
                else if (piece.text !== undefined) tally.stacks.push([1, piece.text]);
                else
                    tally.zones.push([
                        piece.value >> 2,
                        piece.value & WAS_OPEN ? 0 : 1,
                        time,
                        time,
                    ]);
            }
        }
        yield tally;
    }
}
