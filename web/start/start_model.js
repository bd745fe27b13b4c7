// What `explain` found, and the rows of its waterfall. Times are in nanoseconds.
import { formatCount } from "huddle/core/format.js";

/**
 * @typedef {object} Explanation docs/explain.md describes the keys.
 * @property {string} program
 * @property {boolean} cold
 * @property {"exit" | "until" | "ready"} end
 * @property {number} runs
 * @property {number} total_ns
 * @property {number} peak_rss_bytes
 * @property {number} faults
 * @property {string} summary
 * @property {Phase[]} phases
 * @property {Module[]} modules
 * @property {{module: string, function: string, ns: number}[]} initializers
 * @property {{file: string, ns: number, bytes: number}[]} files
 * @property {Advice[]} advice
 * @property {{program: string, parent: number | null}[]} processes
 * @property {Span[]} spans In order of start.
 */

/** @typedef {{phase: string, ns: number, user_ns: number, kernel_ns: number, wait_ns: number}} Phase */
/** @typedef {{action: string, technique: string | null, most_ns: number, most_bytes: number}} Advice */
/** @typedef {{process: number, kind: string, name: string, function?: string, start_ns: number, ns: number}} Span */
/**
 * @typedef {{module: string, path: string, used: boolean, use: string, dlopened: boolean} & Record<
 *     "search_ns" | "load_ns" | "relocate_ns" | "initialize_ns", number>} Module
 */

/**
 * @typedef {object} Entry A process, a module or file in one, or several that are too short to list.
 * @property {string} id
 * @property {string} title
 * @property {string} [note]
 * @property {number} ns
 * @property {Span[]} spans
 * @property {Span[]} [phases] Of the process that it is in.
 * @property {Entry[]} children
 * @property {boolean} [isUsuallyOpen]
 */

const MOST_ROWS = 10; // of one process
const MOST_PROCESSES = 8;
const LONG_PATH = 36; // characters
const OPEN_SHARE = 0.1; // of the whole start, that a process's rows must take to be shown at first

/** A kind of span has the colour of the phase in which it mostly happens. */
const INKS = new Map([
    ["search", "series-4"],
    ["load", "series-0"],
    ["relocate", "series-1"],
    ["initialize", "series-2"],
    ["read", "series-3"],
    ["main", "series-5"],
]);

/** @param {string} step A phase, or a kind of span. */
export const inkOf = (step) => INKS.get(step) ?? "series-grey";

/** @param {Span} span */
export const stepOf = ({ kind, name }) => (kind === "phase" ? name : kind);

/** @param {{ns: number}[]} items */
export const timeOf = (items) => items.reduce((sum, { ns }) => sum + ns, 0);

/** @param {Span[]} spans */
export const endOf = (spans) =>
    spans.reduce((end, span) => Math.max(end, span.start_ns + span.ns), 0);

/** @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) =>
    `${formatCount(count)} ${count === 1 ? one : many}`;

/**
 * @param {Span[]} spans
 * @param {(span: Span) => unknown} keyOf
 * @returns {Span[][]}
 */
function groupsOf(spans, keyOf) {
    const groups = new Map();
    for (const span of spans)
        if (!groups.get(keyOf(span))?.push(span)) groups.set(keyOf(span), [span]);
    return [...groups.values()];
}

/**
 * Keeps the longest in their order, and gathers the rest under one more entry.
 *
 * @param {Entry[]} entries
 * @param {number} most
 * @param {(rest: Entry[]) => Pick<Entry, "id" | "title" | "note" | "phases">} name
 * @returns {Entry[]}
 */
function longest(entries, most, name) {
    if (entries.length <= most + 1) return entries;
    const kept = new Set(entries.toSorted((a, b) => b.ns - a.ns).slice(0, most));
    const rest = entries.filter((entry) => !kept.has(entry));
    const spans = rest.flatMap((entry) => entry.spans);
    return [
        ...entries.filter((entry) => kept.has(entry)),
        { ...name(rest), ns: timeOf(rest), spans, children: rest },
    ];
}

/**
 * An entry for each module and each file, in the order in which they first come up.
 *
 * @param {Span[]} spans Of one process.
 * @param {Map<string, string | undefined>} notes Of modules.
 * @returns {Entry[]}
 */
function itemsOf(spans, notes) {
    const phases = spans.filter(({ kind }) => kind === "phase");
    const own = spans.filter(({ kind }) => kind !== "phase");
    const groups = groupsOf(own, ({ kind, name }) => `${kind === "read"} ${name}`);
    return groups.map((spans, at) => {
        const [{ process, kind, name }] = spans;
        const note = kind === "read" ? undefined : notes.get(name);
        const title = name.length > LONG_PATH ? name.replace(/.*(?=\/)/, "…") : name;
        const id = `${process}.${at}`;
        return { id, title, note, ns: timeOf(spans), spans, phases, children: [] };
    });
}

/** @param {Module} module */
const noteOf = ({ used, use }) =>
    !used ? "unused" : use === "constructors" ? "only initialized" : undefined;

/** @param {Entry[]} rest Of one process. */
function nameOfItems(rest) {
    const files = rest.filter(({ spans }) => spans[0].kind === "read").length;
    const unused = rest.filter(({ note }) => note === "unused").length;
    const parts = [
        files < rest.length && counted(rest.length - files, "more module"),
        files > 0 && counted(files, files < rest.length ? "file" : "more file"),
    ];
    return {
        id: `${rest[0].spans[0].process}.rest`,
        title: parts.filter(Boolean).join(", "),
        note: unused ? `${formatCount(unused)} unused` : undefined,
        phases: rest[0].phases,
    };
}

/**
 * @param {Explanation} explanation
 * @param {((name: string) => boolean) | null} matches A process that does keeps all its rows.
 * @returns {Entry[]}
 */
export function entriesOf({ program, processes, spans, modules }, matches) {
    const notes = new Map(modules.map((module) => [module.module, noteOf(module)]));
    const named = processes.findIndex((each) => each.program === program);
    const whole = endOf(spans);
    const entries = groupsOf(spans, ({ process }) => process).flatMap((own) => {
        const at = own[0].process;
        const title = processes[at].program;
        const passes = !matches || matches(title);
        const items = itemsOf(own, notes).filter(
            ({ spans }) =>
                passes || spans.some((span) => matches(`${span.name} ${span.function ?? ""}`)),
        );
        if (!passes && !items.length) return [];
        return {
            id: String(at),
            title,
            ns: endOf(own) - own[0].start_ns,
            spans: own.filter(({ kind }) => kind === "phase"),
            children: longest(items, MOST_ROWS, nameOfItems),
            isUsuallyOpen:
                !passes || at === Math.max(named, 0) || timeOf(items) >= OPEN_SHARE * whole,
        };
    });
    return longest(entries, MOST_PROCESSES, (rest) => ({
        id: "rest",
        title: `${formatCount(rest.length)} more processes`,
    }));
}
