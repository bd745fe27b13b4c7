// A timeline as the event list's tree: frames, their threads, and the zones inside one another.
//
// What straddles frames is listed in each, with what it has inside in that frame. More than a page
// of rows is folded into groups, and those into groups, so no level is ever long.
import { describe, inFrame, ordinals } from "huddle/events/event_cells.js";
import { PAGE } from "huddle/events/event_lanes.js";
import { findPage, gapOf } from "huddle/events/event_search.js";

/** @import { Item, LaneReader, Run, Stretch } from "huddle/events/event_lanes.js" */
/** @import { EventNode, EventSource, Matches } from "huddle/events/event_tree.js" */
/** @import { LaneTree } from "huddle/events/lane_tree.js" */
/** @import { Lane } from "huddle/core/types.js" */

/** @typedef {{stretch: Stretch, frame?: Item}} Place Where in the tree something is listed. */

/** @param {Lane} lane */
const titleOf = ({ kind }) => kind[0].toUpperCase() + kind.slice(1);

/** @implements {EventSource} */
export class TimelineSource {
    #tree;
    #reader;

    /**
     * @param {LaneTree} tree
     * @param {LaneReader} reader
     */
    constructor(tree, reader) {
        this.#tree = tree;
        this.#reader = reader;
    }

    async roots() {
        const tree = this.#tree;
        const busy = [...new Set(tree.where(() => true).map((lane) => tree.lanes[lane].process))];
        if (busy.length === 1) return this.#process(busy[0]);
        return busy.map((process) => {
            const { name, pid } = tree.timeline.processes[process];
            const branch = this.#branch(
                tree.stretch(null),
                (lane) => lane.process === process,
                () => this.#process(process),
            );
            const extent = tree.extent(tree.where((lane) => lane.process === process));
            return { ...branch, ...extent, name: pid ? `${name} (${pid})` : name, kind: "process" };
        });
    }

    /** @type {EventSource["search"]} */
    async search(query, range, signal) {
        const stretch = this.#tree.stretch(range);
        const search = { tree: this.#tree, reader: this.#reader, query, stretch, signal };
        /** @type {(size: number, last?: Item) => Promise<Matches>} */
        const pageAfter = async (size, last) => {
            const { items, frames, hasMore } = await findPage(search, size, last);
            const nodes = items.map((item) =>
                this.#event(item, { stretch, frame: frames.get(item) }),
            );
            const after = items.at(-1);
            return { nodes, more: hasMore ? (size = PAGE) => pageAfter(size, after) : undefined };
        };
        return { ...(await pageAfter(PAGE)), gap: gapOf(search) };
    }

    /**
     * An event is looked for only where it begins, so a long one opens no more than a short one.
     *
     * @param {Stretch} stretch
     * @param {(lane: Lane) => boolean} hasLane
     * @param {() => Promise<EventNode[]>} children
     * @returns {Omit<EventNode, "name">}
     */
    #branch({ from, to }, hasLane, children) {
        return {
            start: from,
            end: Math.min(to, this.#tree.timeline.duration),
            children,
            leadsTo: (target) => {
                const lane = this.#tree.eventLane(target.lane);
                return !!lane && hasLane(lane) && target.start >= from && target.start <= to;
            },
        };
    }

    /** @type {(runs: Run[], place: Place) => {start: number, end: number}} */
    #extent(runs, { stretch }) {
        const { start, end } = this.#tree.extent(runs.map(({ lane }) => lane));
        return { start: Math.max(start, stretch.from), end: Math.min(end, stretch.to) };
    }

    /** @param {number} process */
    async #process(process) {
        const stretch = this.#tree.stretch(null);
        const [main, ...others] = await this.#reader.runs(this.#tree.frames(process), stretch);
        if (!main) return this.#threads(process, { stretch });
        /** @type {(name: string, stretch: Stretch) => Promise<EventNode[]>} */
        const outside = async (name, stretch) => {
            const threads = await this.#threads(process, { stretch });
            const branch = this.#branch(
                stretch,
                ({ kind }) => kind !== "frames",
                async () => threads,
            );
            return threads.length ? [{ ...branch, name, duration: branch.end - branch.start }] : [];
        };
        const { start, end } = this.#tree.lanes[main.lane];
        const parts = await Promise.all([
            outside("Before the first frame", { from: 0, to: start }),
            this.#list(main, { stretch }),
            outside("After the last frame", { from: end, to: stretch.to }),
        ]);
        return [...parts.flat(), ...others.map((run) => this.#folder(run, { stretch }))];
    }

    /** @type {(process: number, place: Place) => Promise<EventNode[]>} */
    async #threads(process, place) {
        /** @type {Run[][]} */
        const byTrack = [];
        const spans = [];
        for (const run of await this.#reader.runs(this.#tree.outermost(process), place.stretch)) {
            const { kind, owner } = this.#tree.lanes[run.lane];
            if (run.count && kind === "spans") spans.push(run);
            else if (run.count) (byTrack[owner] ??= []).push(run);
        }
        const { tracks } = this.#tree.timeline;
        const idOf = (/** @type {number} */ track) => tracks[track].thread || 2 ** 32; // fibers last
        const threads = byTrack
            .flatMap((_, track) => track)
            .sort((a, b) => idOf(a) - idOf(b))
            .map((track) => this.#thread(track, byTrack[track], place));
        return spans.length ? [...threads, this.#spans(spans, place)] : threads;
    }

    /** @type {(track: number, runs: Run[], place: Place) => EventNode} */
    #thread(track, runs, place) {
        const zones = runs.find((run) => this.#tree.lanes[run.lane].kind === "zones");
        const main = zones ?? runs[0];
        const name = this.#tree.threadName(track);
        const children = async () => [
            ...(await this.#list(main, place)),
            ...runs.filter((run) => run !== main).map((run) => this.#folder(run, place)),
        ];
        const hasLane = (/** @type {Lane} */ { kind, owner }) =>
            owner === track && kind !== "spans" && kind !== "frames";
        return {
            ...this.#branch(place.stretch, hasLane, children),
            ...this.#extent(runs, place),
            ...inFrame(place.frame, zones?.time),
            name,
            kind: "thread",
            duration: zones?.time,
            count: main.events,
            thread: name,
        };
    }

    /**
     * Spans overlap, so the timeline has them in rows. A few are listed as one.
     *
     * @type {(runs: Run[], place: Place) => EventNode}
     */
    #spans(runs, place) {
        const count = runs.reduce((sum, run) => sum + run.events, 0);
        const children = async () => {
            if (count > PAGE && runs.length > 1)
                return runs.map((run, at) => ({
                    ...this.#folder(run, place),
                    name: `Row ${at + 1}`,
                }));
            const lists = await Promise.all(runs.map((run) => this.#list(run, place)));
            return lists.flat().sort((a, b) => a.start - b.start);
        };
        const branch = this.#branch(place.stretch, ({ kind }) => kind === "spans", children);
        return { ...branch, ...this.#extent(runs, place), name: "Spans", count };
    }

    /** @type {(run: Run, place: Place) => EventNode} */
    #folder(run, place) {
        const lane = this.#tree.lanes[run.lane];
        return {
            ...this.#branch(place.stretch, this.#tree.reaches(run.lane), () =>
                this.#list(run, place),
            ),
            ...this.#extent([run], place),
            name: lane.name ? `${titleOf(lane)} of ${lane.name}` : titleOf(lane),
            count: run.events,
        };
    }

    /**
     * @param {Run} run
     * @param {Place} place
     * @param {number} [origin] The number of the event that groups count from.
     * @returns {Promise<EventNode[]>}
     */
    async #list(run, place, origin) {
        let stride = 1;
        while (run.count > stride * PAGE) stride *= PAGE;
        const items = await this.#reader.items(run, stride);
        if (stride === 1) return items.map((item) => this.#event(item, place));
        const base = origin ?? items[0].number;
        return items.map(({ lane, row, number, count, start, end }) => {
            const part = {
                ...run,
                first: row,
                count: Math.min(stride, run.first + run.count - row),
            };
            const children = () => this.#list(part, place, base);
            return {
                ...this.#branch({ from: start, to: end }, this.#tree.reaches(lane), children),
                name: `${titleOf(this.#tree.lanes[lane])} ${ordinals(number - base, count)}`,
                duration: end - start,
                count,
            };
        });
    }

    /** @type {(item: Item, place: Place) => EventNode} */
    #event(item, place) {
        const isFrame = this.#tree.lanes[item.lane].kind === "frames";
        const branch = isFrame ? this.#insideFrame(item) : this.#insideZone(item, place);
        return { ...branch, ...describe(this.#tree, item, place.frame) };
    }

    /** @param {Item} frame */
    #insideFrame(frame) {
        const { process } = this.#tree.lanes[frame.lane];
        const stretch = { from: frame.start, to: frame.end };
        const children = () => this.#threads(process, { stretch, frame });
        return this.#branch(stretch, ({ kind }) => kind !== "frames", children);
    }

    /** @type {(zone: Item, place: Place) => Omit<EventNode, "name"> | undefined} */
    #insideZone({ lane, start, end, innerCount }, place) {
        const below = this.#tree.below(lane);
        if (below === undefined || !innerCount) return undefined;
        const { from, to, closed = 0 } = place.stretch;
        const stretch = {
            from: Math.max(start, from),
            to: Math.min(end, to),
            closed: end < to ? 1 : closed,
        };
        return this.#branch(stretch, this.#tree.reaches(below), async () => {
            const [run] = await this.#reader.runs([below], stretch);
            return this.#list(run, { ...place, stretch });
        });
    }
}
