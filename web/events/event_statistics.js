// What a range adds up to: for each zone, and for each function that was sampled in it.
import { el } from "huddle/core/dom.js";
import { formatCount, formatShare, formatTime } from "huddle/core/format.js";
import { sortedGrid } from "huddle/widgets/sorted_grid.js";
import * as state from "huddle/core/state.js";

/** @import { LaneReader, Tally } from "huddle/events/event_lanes.js" */
/** @import { Column } from "huddle/widgets/grid.js" */
/** @import { LaneTree } from "huddle/events/lane_tree.js" */
/** @import { Timeline } from "huddle/core/types.js" */

/**
 * A zone, in nanoseconds, or a function, in samples.
 *
 * @typedef {{zone?: number, kind?: string, name: string, inside: string, count: number, total: number, self: number, longest: number}} Metrics
 */

class Sums {
    /** @type {Map<number, Metrics>} */
    #zones = new Map();
    /** @type {Map<string, Metrics>} */
    functions = new Map();
    samples = 0;
    joined = 0;
    #tree;

    /** @param {Timeline["zones"]} tree */
    constructor(tree) {
        this.#tree = tree;
    }

    /** @type {<Key>(map: Map<Key, Metrics>, key: Key, name: string) => Metrics} */
    static #entry(map, key, name) {
        const metrics = map.get(key) ?? {
            name,
            inside: "",
            count: 0,
            total: 0,
            self: 0,
            longest: 0,
        };
        map.set(key, metrics);
        return metrics;
    }

    /** @param {Tally} tally */
    add({ zones, stacks, joined = 0 }) {
        this.joined += joined;
        for (const [zone, count, total, longest] of zones) {
            if (zone >= this.#tree.length) continue; // newer than the outline
            const metrics = Sums.#entry(this.#zones, zone, this.#tree[zone].name);
            metrics.count += count;
            metrics.total += total;
            metrics.longest = Math.max(metrics.longest, longest);
        }
        for (const [samples, stack] of stacks) {
            const names = stack.split("\n");
            this.samples += samples;
            Sums.#entry(this.functions, names[0], names[0]).self += samples;
            for (const name of new Set(names))
                Sums.#entry(this.functions, name, name).total += samples;
        }
    }

    /** A zone is a path, so its self time is what the paths right below it leave. */
    zones() {
        for (const metrics of this.#zones.values()) metrics.self = metrics.total;
        for (const [zone, metrics] of this.#zones) {
            const { parent, kind } = this.#tree[zone];
            const above = this.#zones.get(parent);
            if (above) above.self = Math.max(above.self - metrics.total, 0);
            Object.assign(metrics, { zone, kind, inside: this.#pathOf(parent) });
        }
        return [...this.#zones.values()];
    }

    /** @param {number} zone */
    #pathOf(zone) {
        const names = [];
        for (; zone; zone = this.#tree[zone].parent) names.push(this.#tree[zone].name);
        return names.reverse().join("/");
    }
}

/** @param {Metrics[]} rows @returns {Column<Metrics>[]} */
function zoneColumns(rows) {
    const most = rows.reduce((most, { total }) => Math.max(most, total), 1);
    const time = { width: 110, format: formatTime, unit: "ns" };
    /** @type {(id: "total" | "self", title: string) => Column<Metrics>} */
    const bar = (id, title) => ({
        id,
        title,
        ...time,
        value: (row) => row[id],
        share: (row) => row[id] / most,
    });
    return [
        { id: "name", title: "Zone", value: (row) => row.name },
        { id: "inside", title: "Inside", value: (row) => row.inside },
        { id: "count", title: "Count", width: 110, value: (row) => row.count, format: formatCount },
        bar("total", "Total"),
        bar("self", "Self"),
        {
            id: "mean",
            title: "Mean",
            ...time,
            value: ({ total, count }) => (count ? Math.round(total / count) : null),
        },
        { id: "longest", title: "Longest", ...time, value: (row) => row.longest },
        { id: "kind", title: "Kind", width: 90, value: (row) => row.kind ?? null },
    ];
}

/** @param {number} samples @returns {Column<Metrics>[]} */
function functionColumns(samples) {
    /** @type {(id: "self" | "total", title: string) => Column<Metrics>} */
    const column = (id, title) => ({
        id,
        title,
        width: 150,
        unit: "samples",
        value: (row) => row[id],
        format: (count) => `${formatCount(count)} (${formatShare(count / samples)})`,
        share: (row) => row[id] / samples,
    });
    return [
        { id: "name", title: "Function", value: (row) => row.name },
        column("self", "Self"),
        { ...column("total", "Total"), meaning: "Samples with it among their innermost 40 frames" },
    ];
}

/**
 * @param {string} label
 * @param {string} key
 * @param {string} usual
 */
function sortedTable(label, key, usual) {
    return sortedGrid({
        label,
        key,
        usual,
        filterKey: "statisticsFilter",
        textOf: (/** @type {Metrics} */ { name }) => name,
        onActivate: ({ name, zone }) =>
            state.set({
                panel: null,
                eventFilter: name,
                eventOnly: zone ?? "function",
                eventScope: state.get("range") && "range",
            }),
    });
}

export class Statistics {
    #zones = sortedTable("Zone statistics", "zoneSort", "-total");
    #functions = sortedTable("Sample statistics", "sampleSort", "-self");
    element = el(
        "div",
        { class: "event-statistics" },
        this.#zones.element,
        this.#functions.element,
    );

    /**
     * Shows the metrics as they grow.
     *
     * @param {LaneTree} tree
     * @param {LaneReader} reader
     * @param {number[] | null} range
     * @param {AbortSignal} signal
     * @returns {Promise<number>} How many events are left out, as they were joined.
     */
    async show(tree, reader, range, signal) {
        const { timeline } = tree;
        const sums = new Sums(timeline.zones);
        const samples = tree.where(({ kind }) => kind === "samples");
        const zones = tree.where(({ kind }) => kind === "zones" || kind === "spans");
        this.#zones.element.hidden = zones.length === 0 && samples.length > 0;
        this.#functions.element.hidden = samples.length === 0;
        const draw = () => {
            const rows = sums.zones();
            this.#zones.show({ rows, columns: zoneColumns(rows) });
            this.#functions.show({
                rows: [...sums.functions.values()],
                columns: functionColumns(sums.samples),
            });
        };
        // The outline has the zones of the whole capture.
        for (const [zone, { count, total, longest }] of range ? [] : timeline.zones.entries())
            if (zone && (count || total))
                sums.add({ zones: [[zone, count, total, longest]], stacks: [] });
        const lanes = range ? [...zones, ...samples] : samples;
        for await (const tally of reader.tally(lanes, tree.stretch(range))) {
            if (signal.aborted) return 0;
            sums.add(tally);
            draw();
        }
        if (lanes.length === 0) draw();
        return sums.joined;
    }
}
