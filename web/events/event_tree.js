// The event list: a tree that is read as it is opened, or the events that match a filter.
//
// It knows nothing of lanes or zones, only of an EventSource.
import { formatCount, formatShare, formatTime } from "huddle/core/format.js";
import { Grid } from "huddle/widgets/grid.js";
import * as state from "huddle/core/state.js";

/** @import { Column } from "huddle/widgets/grid.js" */
/** @import { Gap } from "huddle/events/event_lanes.js" */
/** @import { Query } from "huddle/events/event_query.js" */

/** @typedef {{lane: number, start: number, end: number}} Target What `selected` says. */

/**
 * @typedef {object} EventNode
 * @property {string} name
 * @property {string} [kind]
 * @property {number} [lane] Makes it an event that can be selected in the timeline.
 * @property {number} start
 * @property {number} end
 * @property {number} [duration]
 * @property {number} [self]
 * @property {number} [share] Of its frame.
 * @property {number} [frame]
 * @property {string} [thread]
 * @property {number} [depth]
 * @property {number} [count] Of what is right inside it.
 * @property {string} [detail]
 * @property {() => Promise<EventNode[]>} [children] Never more than a few thousand.
 * @property {(target: Target) => boolean} [leadsTo] Whether that may be among its descendants.
 */

/** @typedef {{nodes: EventNode[], more?: (size?: number) => Promise<Matches>, gap?: Gap}} Matches In order of time. */

/**
 * @typedef {object} EventSource
 * @property {() => Promise<EventNode[]>} roots
 * @property {(query: Query, range: number[] | null, signal: AbortSignal) => Promise<Matches>} search
 */

/** @typedef {{node: EventNode, level: number, isOpen: boolean, children?: Promise<Row[]>, loaded: Row[]}} Row */

/**
 * @typedef {object} Listeners
 * @property {(count: number, more: "none" | "on scroll" | "coming" | "too many") => void} onCount Of the matches.
 * @property {(nodes: EventNode[]) => void} onSelection
 */

const MOST_MATCHES = 1e6; // about as many rows as a spreadsheet takes, or a browser can scroll
const LARGE_PAGE = 50000;

/** @param {number} ns To the microsecond, so that neighbours differ. */
const formatMoment = (ns) =>
    `${(ns / 1e6).toLocaleString("en-US", { minimumFractionDigits: 3, maximumFractionDigits: 3 })} ms`;

/** @type {(id: "name" | "kind" | "start" | "end" | "duration" | "self" | "frame" | "thread" | "depth" | "count" | "detail", title: string, rest?: Partial<Column<Row>>) => Column<Row>} */
const field = (id, title, rest) => ({ id, title, value: ({ node }) => node[id] ?? null, ...rest });

/** @type {Column<Row>[]} */
export const EVENT_COLUMNS = [
    field("name", "Event"),
    field("start", "Start", { width: 130, format: formatMoment, unit: "ns" }),
    field("end", "End", { width: 130, format: formatMoment, unit: "ns" }),
    field("duration", "Duration", { width: 90, format: formatTime, unit: "ns" }),
    field("self", "Self", { width: 90, format: formatTime, unit: "ns" }),
    {
        id: "share",
        title: "Of frame",
        width: 100,
        unit: "%",
        value: ({ node }) => (node.share === undefined ? null : Math.round(node.share * 1e5) / 1e3),
        format: (percent) => formatShare(percent / 100),
        share: ({ node }) => node.share ?? 0,
    },
    field("frame", "Frame", { width: 90, format: formatCount }),
    field("count", "Children", { width: 90, format: formatCount }),
    field("depth", "Depth", { width: 64, format: formatCount }),
    field("thread", "Thread", { width: 180 }),
    field("kind", "Kind", { width: 90 }),
    field("detail", "Detail", { width: 260 }),
];

/** @type {(nodes: EventNode[], level: number) => Row[]} */
const rowsOf = (nodes, level) => nodes.map((node) => ({ node, level, isOpen: false, loaded: [] }));

/** @type {(row: Row) => Row[]} */
const inSight = (row) => (row.isOpen ? [row, ...row.loaded.flatMap(inSight)] : [row]);

/** @param {EventNode} node */
const selectionOf = ({ lane, start, end }) => (lane === undefined ? "" : `${lane},${start},${end}`);

/**
 * That very event, or else the first of those that the timeline has drawn as one.
 *
 * @param {Row[]} rows
 * @param {Target} target
 */
function rowOf(rows, { lane, start, end }) {
    const inside = rows.filter(
        ({ node }) => node.lane === lane && node.start >= start && node.end <= end,
    );
    return inside.find(({ node }) => node.start === start && node.end === end) ?? inside[0];
}

/** @param {Row} row */
async function load(row) {
    row.children ??= row.node.children?.().then((nodes) => rowsOf(nodes, row.level + 1));
    return (row.loaded = (await row.children) ?? []);
}

/**
 * @param {Row[]} rows
 * @param {Target} target
 * @returns {Promise<Row[]>} From one of the rows down to the target; empty if it is not there.
 */
async function pathTo(rows, target) {
    const found = rowOf(rows, target);
    if (found) return [found];
    for (const row of rows.filter(({ node }) => node.leadsTo?.(target))) {
        const path = await pathTo(await load(row), target);
        if (path.length) return [row, ...path];
    }
    return [];
}

export class EventTree {
    /** @type {Row[]} */
    #roots = [];
    /** @type {Row[] | null} What is shown in place of the tree. */
    #matches = null;
    /** @type {Matches["more"]} */
    #more;
    /** Pages are loaded one after another. */
    #loading = Promise.resolve();
    #listeners;
    /** @type {Grid<Row>} */
    grid = new Grid({
        label: "Events",
        branch: ({ node, level, isOpen }) => ({ depth: level, isOpen: node.children && isOpen }),
        onToggle: (row) => this.#toggle(row),
        onSelect: ({ node }) => state.set({ selected: selectionOf(node) }),
        onSelection: () => this.#listeners.onSelection(this.grid.selection.map(({ node }) => node)),
        loadAll: () => this.#more && this.#loadUpTo(MOST_MATCHES),
        onActivate: ({ node: { start, end } }) => {
            const margin = Math.ceil((end - start) / 10) || 500;
            state.set({ time: [Math.max(start - margin, 0), end + margin] });
        },
    });

    /** @param {Listeners} listeners */
    constructor(listeners) {
        this.#listeners = listeners;
        const { element } = this.grid;
        element.addEventListener("scroll", () => {
            if (element.scrollTop + 2 * element.clientHeight > element.scrollHeight)
                this.#loadUpTo((this.#matches?.length ?? 0) + 1);
        });
    }

    get isUntouched() {
        return !this.grid.current && !this.#roots.some((row) => row.isOpen);
    }

    /** @param {EventNode[]} nodes */
    setRoots(nodes) {
        this.#roots = rowsOf(nodes, 0);
        this.#show();
    }

    /** @param {Matches | null} matches Null goes back to the tree. */
    setMatches(matches) {
        if (matches || this.#matches) this.grid.element.scrollTop = 0;
        this.#matches = matches && [];
        this.#more = undefined;
        if (matches) this.#addMatches(matches);
        else this.#show();
    }

    /** @returns {Promise<boolean>} False if an event is selected, and the list does not have it. */
    async showSelected() {
        const wanted = state.get("selected");
        if (this.grid.current && selectionOf(this.grid.current.node) === wanted) return true;
        const [lane, start, end] = state.getNumbers("selected", 3) ?? [];
        const rows = this.#matches ?? this.#roots;
        const target = { lane, start, end };
        const path = this.#matches
            ? [rowOf(rows, target) ?? []].flat()
            : await pathTo(rows, target);
        if (state.get("selected") !== wanted || rows !== (this.#matches ?? this.#roots))
            return true;
        for (const row of path.slice(0, -1)) row.isOpen = true;
        this.#show();
        this.grid.select(path.at(-1));
        return lane === undefined || path.length > 0;
    }

    #show() {
        this.grid.setRows((this.#matches ?? this.#roots).flatMap(inSight));
    }

    /** @param {Row} row */
    async #toggle(row) {
        row.isOpen = !row.isOpen;
        await load(row);
        this.#show();
    }

    /**
     * @param {Matches} matches
     * @param {number} [wanted] How many there are to be.
     */
    #addMatches({ nodes, more }, wanted = 0) {
        const rows = this.#matches ?? [];
        for (const row of rowsOf(nodes, 0)) rows.push(row);
        const isFull = rows.length >= MOST_MATCHES;
        this.#more = isFull ? undefined : more;
        const next = isFull ? "too many" : rows.length < wanted ? "coming" : "on scroll";
        this.#listeners.onCount(rows.length, more ? next : "none");
        this.#show();
    }

    /** @param {number} wanted Matches. One more than it has brings a page. */
    #loadUpTo(wanted) {
        const rows = this.#matches;
        const load = async () => {
            while (rows && rows === this.#matches && this.#more && rows.length < wanted) {
                const missing = Math.min(wanted - rows.length, LARGE_PAGE);
                if (missing > 1) this.#listeners.onCount(rows.length, "coming");
                const next = await this.#more(missing > 1 ? missing : undefined);
                if (rows === this.#matches) this.#addMatches(next, wanted);
            }
        };
        return (this.#loading = this.#loading.then(load, load));
    }
}
