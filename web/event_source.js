// A timeline as the event list's tree: frames, their threads, and the zones inside one another.
//
// What straddles frames is listed in each, with what it has inside in that frame. More than a page
// of rows is folded into groups, and those into groups, so no level is ever long.
import { PAGE } from "./event_lanes.js";
import { formatCount } from "./format.js";

/** @import { Item, LaneReader, Run, Stretch } from "./event_lanes.js" */
/** @import { EventNode, EventSource, Matches, Target } from "./event_tree.js" */
/** @import { Lane, Timeline } from "./types.js" */

/** @typedef {{stretch: Stretch, frame?: Item}} Place Where in the tree something is listed. */

/** @type {Record<string, string>} */
const KINDS = { frames: "frame", messages: "message", samples: "sample", spans: "span" };
/** @type {Record<string, string>} */
const TITLES = {
    frames: "Frames",
    messages: "Messages",
    samples: "Samples",
    spans: "Spans",
    zones: "Zones",
};
const FLAG_DETAILS = ["", "never ended", "open before the capture", "open throughout"];

/** @type {(a: Item, b: Item) => number} */
const byTime = (a, b) => a.start - b.start || a.lane - b.lane || a.row - b.row;

/** @type {(stretch: Stretch, target: Target) => boolean} */
const touches = ({ from, to }, { start, end }) => start <= to && (end > from || start >= from);

/** @param {Timeline} timeline @param {number[] | null} range @returns {Stretch} */
export function stretchOf(timeline, range) {
    const [from, to] = range ?? [0, timeline.duration + 1];
    return { from: Math.floor(Math.min(from, to)), to: Math.ceil(Math.max(from, to)) };
}

/** @param {Timeline} timeline @param {(lane: Lane) => boolean} isWanted */
export function lanesWhere(timeline, isWanted) {
    return timeline.lanes.flatMap((lane, number) => (lane.count && isWanted(lane) ? [number] : []));
}

/** @implements {EventSource} */
export class TimelineSource {
    #timeline;
    #reader;
    /** @type {Map<string, number>} */
    #zoneLanes = new Map();

    /**
     * @param {Timeline} timeline
     * @param {LaneReader} reader
     */
    constructor(timeline, reader) {
        this.#timeline = timeline;
        this.#reader = reader;
        for (const [number, { kind, owner, depth }] of timeline.lanes.entries())
            if (kind === "zones") this.#zoneLanes.set(`${owner},${depth}`, number);
    }

    async roots() {
        const { processes, lanes } = this.#timeline;
        const stretch = stretchOf(this.#timeline, null);
        const busy = [
            ...new Set(lanes.filter(({ kind }) => kind in TITLES).map((lane) => lane.process)),
        ];
        if (busy.length === 1) return this.#process(busy[0]);
        return busy.map((process) => {
            const { name, pid } = processes[process];
            return this.#folder(
                pid ? `${name} (${pid})` : name,
                "process",
                stretch,
                (lane) => lane.process === process,
                () => this.#process(process),
            );
        });
    }

    /** @type {EventSource["search"]} */
    search(filter, range, signal) {
        return this.#search(filter, stretchOf(this.#timeline, range), signal);
    }

    /**
     * @param {string} filter
     * @param {Stretch} whole
     * @param {AbortSignal} signal
     * @param {Item} [last] Of the page before.
     * @returns {Promise<Matches>}
     */
    async #search(filter, whole, signal, last) {
        const lanes = lanesWhere(this.#timeline, ({ kind }) => kind in TITLES && kind !== "frames");
        const stretch = { ...whole, from: Math.max(whole.from, last?.start ?? 0) };
        /** @type {Item[]} */
        let first = [];
        for await (const items of this.#reader.search(lanes, stretch, filter)) {
            if (signal.aborted) return { nodes: [] };
            const unseen = items.filter((item) => !last || byTime(item, last) > 0);
            first = first
                .concat(unseen)
                .sort(byTime)
                .slice(0, PAGE + 1);
            if (first.length > PAGE) stretch.to = Math.max(first[PAGE].start, stretch.from) + 1;
        }
        const page = first.slice(0, PAGE);
        const frames = await this.#framesOf(page);
        return {
            nodes: page.map((item, at) => ({
                ...this.#event(item, { stretch: whole, frame: frames[at] }),
                leadsTo: undefined,
            })),
            more:
                first.length > PAGE
                    ? () => this.#search(filter, whole, signal, page.at(-1))
                    : undefined,
        };
    }

    /** @param {Item[]} items @returns {Promise<(Item | undefined)[]>} The frame that each begins in. */
    async #framesOf(items) {
        const processOf = (/** @type {Item} */ item) => this.#timeline.lanes[item.lane].process;
        /** @type {Map<Item, Item | undefined>} */
        const frames = new Map();
        for (const process of new Set(items.map(processOf))) {
            const [lane] = this.#frameLanes(process);
            const own = items.filter((item) => processOf(item) === process);
            if (lane === undefined) continue;
            const found = await this.#reader.at(
                lane,
                own.map(({ start }) => start),
            );
            for (const [at, item] of own.entries()) frames.set(item, found[at]);
        }
        return items.map((item) => frames.get(item));
    }

    /** @param {number} process The main frames come first. */
    #frameLanes(process) {
        const isNamed = (/** @type {number} */ lane) =>
            Number(this.#timeline.lanes[lane].name !== "");
        return lanesWhere(
            this.#timeline,
            (lane) => lane.process === process && lane.kind === "frames",
        ).sort((a, b) => isNamed(a) - isNamed(b));
    }

    /**
     * @param {string} name
     * @param {string} kind
     * @param {Stretch} stretch
     * @param {(lane: Lane) => boolean} hasLane
     * @param {() => Promise<EventNode[]>} children
     * @returns {EventNode}
     */
    #folder(name, kind, stretch, hasLane, children) {
        const { lanes, duration } = this.#timeline;
        const leadsTo = (/** @type {Target} */ target) =>
            lanes[target.lane]?.kind in TITLES &&
            hasLane(lanes[target.lane]) &&
            touches(stretch, target);
        return {
            name,
            kind,
            start: stretch.from,
            end: Math.min(stretch.to, duration),
            children,
            leadsTo,
        };
    }

    /** @param {number} number @returns {(lane: Lane) => boolean} Whether it is that one, or can be inside it. */
    #reaches(number) {
        const own = this.#timeline.lanes[number];
        if (own.kind === "frames")
            return (lane) =>
                lane === own || (lane.process === own.process && lane.kind !== "frames");
        return (lane) =>
            lane === own ||
            (own.kind === "zones" &&
                lane.kind === "zones" &&
                lane.owner === own.owner &&
                lane.depth > own.depth);
    }

    /** @param {number} process */
    async #process(process) {
        const stretch = stretchOf(this.#timeline, null);
        const [main, ...others] = await this.#reader.runs(this.#frameLanes(process), stretch);
        if (!main) return this.#threads(process, { stretch });
        /** @type {(name: string, stretch: Stretch) => Promise<EventNode[]>} */
        const outside = async (name, stretch) => {
            const threads = await this.#threads(process, { stretch });
            const node = this.#folder(
                name,
                "",
                stretch,
                ({ kind }) => kind !== "frames",
                async () => threads,
            );
            return threads.length ? [{ ...node, duration: node.end - node.start }] : [];
        };
        const { start, end } = this.#timeline.lanes[main.lane];
        const parts = await Promise.all([
            outside("Before the first frame", { from: 0, to: start }),
            this.#list(main, { stretch }),
            outside("After the last frame", { from: end, to: stretch.to }),
        ]);
        return [...parts.flat(), ...others.map((run) => this.#runFolder(run, { stretch }))];
    }

    /**
     * @param {number} process
     * @param {Place} place
     */
    async #threads(process, place) {
        const { lanes } = this.#timeline;
        const outermost = lanesWhere(
            this.#timeline,
            (lane) =>
                lane.process === process &&
                lane.kind in TITLES &&
                lane.kind !== "frames" &&
                (lane.kind !== "zones" || lane.depth === 0),
        );
        const runs = (await this.#reader.runs(outermost, place.stretch)).filter((run) => run.count);
        const isSpans = (/** @type {Run} */ run) => lanes[run.lane].kind === "spans";
        /** @type {Run[][]} */
        const byTrack = [];
        for (const run of runs)
            if (!isSpans(run)) (byTrack[lanes[run.lane].owner] ??= []).push(run);
        const threads = byTrack.flatMap((own, track) => this.#thread(track, own, place));
        return runs.some(isSpans)
            ? [...threads, this.#spans(runs.filter(isSpans), place)]
            : threads;
    }

    /** @param {number} track */
    #threadName(track) {
        const { name, thread } = this.#timeline.tracks[track];
        return !thread ? name : name ? `${name} (${thread})` : `Thread ${thread}`;
    }

    /**
     * @param {number} track
     * @param {Run[]} runs
     * @param {Place} place
     * @returns {EventNode}
     */
    #thread(track, runs, place) {
        const { lanes } = this.#timeline;
        const zones = runs.find((run) => lanes[run.lane].kind === "zones");
        const main = zones ?? runs[0];
        const name = this.#threadName(track);
        const children = async () => [
            ...(await this.#list(main, place)),
            ...runs.filter((run) => run !== main).map((run) => this.#runFolder(run, place)),
        ];
        const hasLane = (/** @type {Lane} */ { kind, owner }) =>
            owner === track && kind !== "spans" && kind !== "frames";
        return {
            ...this.#folder(name, "thread", place.stretch, hasLane, children),
            ...inFrame(zones?.time, place),
            duration: zones?.time,
            count: main.count,
            thread: name,
        };
    }

    /**
     * Spans overlap, so the timeline has them in rows. A few are listed as one.
     *
     * @param {Run[]} runs
     * @param {Place} place
     * @returns {EventNode}
     */
    #spans(runs, place) {
        const count = runs.reduce((sum, run) => sum + run.count, 0);
        const children = async () => {
            if (count > PAGE && runs.length > 1)
                return runs.map((run, at) => ({
                    ...this.#runFolder(run, place),
                    name: `Row ${at + 1}`,
                }));
            const lists = await Promise.all(runs.map((run) => this.#list(run, place)));
            return lists.flat().sort((a, b) => a.start - b.start);
        };
        return {
            ...this.#folder("Spans", "", place.stretch, ({ kind }) => kind === "spans", children),
            count,
        };
    }

    /**
     * @param {Run} run
     * @param {Place} place
     * @returns {EventNode}
     */
    #runFolder(run, place) {
        const { kind, name } = this.#timeline.lanes[run.lane];
        const title = name ? `${TITLES[kind]} of ${name}` : TITLES[kind];
        const node = this.#folder(title, "", place.stretch, this.#reaches(run.lane), () =>
            this.#list(run, place),
        );
        return { ...node, count: run.count };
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
            const name = `${TITLES[this.#timeline.lanes[lane].kind]} ${ordinals(number - base, count)}`;
            const node = this.#folder(name, "", { from: start, to: end }, this.#reaches(lane), () =>
                this.#list(part, place, base),
            );
            return { ...node, duration: end - start, count };
        });
    }

    /**
     * @param {Item} item
     * @param {Place} place
     * @returns {EventNode}
     */
    #event(item, place) {
        const { lane, start, end, count, text = "" } = item;
        const { kind, owner, depth } = this.#timeline.lanes[lane];
        if (kind === "frames") return this.#frame(item);
        const [innermost, ...callers] = text.split("\n");
        const node =
            kind === "messages"
                ? { name: text, ...inFrame(undefined, place) }
                : kind === "samples"
                  ? { name: innermost, detail: callers.join(" ← "), ...inFrame(undefined, place) }
                  : this.#zone(item, place);
        return {
            kind: KINDS[kind],
            thread: kind === "spans" ? undefined : this.#threadName(owner),
            depth: kind === "zones" ? depth : undefined,
            ...node,
            ...(count > 1 && {
                name: `${formatCount(count)} joined, such as ${node.name}`,
                kind: "joined",
                self: undefined,
            }),
            lane,
            start,
            end,
        };
    }

    /**
     * @param {Item} item
     * @returns {EventNode}
     */
    #frame(item) {
        const { lane, number, count, start, end, value } = item;
        const { name, process } = this.#timeline.lanes[lane];
        const stretch = { from: start, to: end };
        const title = `${name || (count > 1 ? "Frames" : "Frame")} ${ordinals(number, count)}`;
        const children = () => this.#threads(process, { stretch, frame: item });
        const hasLane = (/** @type {Lane} */ other) =>
            other.process === process && other.kind !== "frames";
        return {
            ...this.#folder(title, count > 1 ? "joined" : "frame", stretch, hasLane, children),
            lane,
            duration: end - start,
            frame: number + 1,
            detail: value ? `most self time: ${this.#timeline.zones[value]?.name}` : undefined,
        };
    }

    /**
     * @param {Item} item
     * @param {Place} place
     */
    #zone({ lane, start, end, value, innerCount, innerTime }, place) {
        const { owner, depth } = this.#timeline.lanes[lane];
        // While the index grows, it can have zones that the outline does not yet.
        const { name = "…", kind = "zone" } = this.#timeline.zones[value >> 2] ?? {};
        const { from, to, closed } = place.stretch;
        const stretch = {
            from: Math.max(start, from),
            to: Math.min(end, to),
            closed: end < to ? 1 : (closed ?? 0),
        };
        const below = this.#zoneLanes.get(`${owner},${depth + 1}`);
        const children = async () => {
            const [run] = await this.#reader.runs([below ?? lane], stretch);
            return this.#list(run, { ...place, stretch });
        };
        const { start: opens = 0, end: closes = 0 } = place.frame ?? {};
        return {
            ...(innerCount > 0 &&
                below !== undefined && {
                    ...this.#folder(name, kind, stretch, this.#reaches(below), children),
                    count: innerCount,
                }),
            ...inFrame(Math.min(end, closes) - Math.max(start, opens), place),
            name,
            kind,
            duration: end - start,
            self: Math.max(end - start - innerTime, 0),
            detail: FLAG_DETAILS[value & 3],
        };
    }
}

/** @type {(first: number, count: number) => string} */
const ordinals = (first, count) =>
    formatCount(first + 1) + (count > 1 ? ` to ${formatCount(first + count)}` : "");

/**
 * @param {number | undefined} time
 * @param {Place} place
 * @returns {{frame?: number, share?: number}}
 */
function inFrame(time, { frame }) {
    if (!frame) return {};
    const share =
        time === undefined ? undefined : Math.max(time, 0) / (frame.end - frame.start || 1);
    return { frame: frame.number + 1, share };
}
