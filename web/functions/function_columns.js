// The columns of the tables of functions: only those that the capture has something for.
import { formatBytes, formatCount, formatShare } from "huddle/core/format.js";

/** @import { CallGraph, Metrics, Func, Neighbour } from "huddle/functions/call_graph.js" */
/** @import { Column } from "huddle/widgets/grid.js" */
/** @typedef {{now: Metrics | null, old: Metrics | null}} Sides */
/** @typedef {{key: "self" | "total" | "calls", title: string, format: (value: number) => string, unit?: string}} Measure */

const NUMBER_WIDTH = 76;

/**
 * @param {number} change
 * @param {(size: number) => string} format
 */
export function formatChange(change, format) {
    return change ? `${change > 0 ? "+" : "−"}${format(Math.abs(change))}` : "";
}

/**
 * @param {CallGraph} graph
 * @returns {Measure[]}
 */
function measuresOf({ hasCosts, hasCalls, formatCost: format, unit, noun }) {
    /** @type {Measure[]} */
    const measures = [];
    if (hasCosts)
        measures.push(
            { key: "self", title: "Self", format, unit },
            { key: "total", title: "Total", format, unit },
        );
    if (hasCalls)
        measures.push({
            key: "calls",
            title: noun === "zone" ? "Count" : "Calls",
            format: formatCount,
        });
    return measures;
}

/**
 * @param {Measure} measure
 * @param {"now" | "old"} side
 * @returns {Column<Sides>}
 */
function metricColumn({ key, format, unit, title }, side, heading = title) {
    const id = side === "old" ? `old-${key}` : key;
    return {
        id,
        title: heading,
        width: NUMBER_WIDTH,
        format,
        unit,
        value: (row) => row[side]?.[key] || null,
    };
}

/**
 * @param {Measure} measure
 * @returns {Column<Sides>}
 */
function changeColumn({ key, title, format, unit }) {
    return {
        id: `change-${key}`,
        title: `Δ ${title.toLowerCase()}`,
        width: NUMBER_WIDTH,
        unit,
        value: ({ now, old }) => (now?.[key] ?? 0) - (old?.[key] ?? 0),
        format: (change) => formatChange(change, format),
    };
}

/**
 * @param {CallGraph} graph
 * @param {Measure} measure
 * @returns {Column<Sides>[]}
 */
function columnsOfMeasure(graph, measure) {
    const { key, title } = measure;
    if (graph.isCompared)
        return [
            metricColumn(measure, "old", `Old ${title.toLowerCase()}`),
            metricColumn(measure, "now", `New ${title.toLowerCase()}`),
            changeColumn(measure),
        ];
    const metric = metricColumn(measure, "now");
    if (key === "calls") {
        const most = graph.functions.reduce((most, { now }) => Math.max(most, now?.calls ?? 0), 1);
        return [{ ...metric, share: ({ now }) => (now?.calls ?? 0) / most }];
    }
    const share = (/** @type {Sides} */ { now }) => (now?.[key] ?? 0) / graph.root.now.total;
    const value = (/** @type {Sides} */ row) => 100 * share(row) || null;
    const format = (/** @type {number} */ percent) => formatShare(percent / 100);
    return [{ id: `${key}-share`, title: `${title} %`, width: 90, value, format, share }, metric];
}

/**
 * @param {CallGraph} graph
 * @returns {Column<Func>[]}
 */
export function functionColumns(graph) {
    const { functions, isCompared, noun } = graph;
    /** @type {Column<Func>[]} */
    const details = [
        {
            id: "first",
            title: "First call",
            width: 104,
            format: formatCount,
            value: ({ now }) => now?.first ?? null,
        },
        {
            id: "size",
            title: "Size",
            width: 76,
            format: formatBytes,
            unit: "bytes",
            value: ({ size }) => size || null,
        },
        {
            id: "uncounted",
            title: "Not counted",
            width: 120,
            value: ({ uncounted }) => uncounted || null,
        },
    ];
    const measures = measuresOf(graph);
    if (isCompared) {
        if (measures.length) details.length = 0;
        else
            details.unshift({
                ...details[0],
                id: "old-first",
                title: "Old first",
                value: ({ old }) => old?.first ?? null,
            });
        details.push({
            id: "only",
            title: "Only in",
            width: 84,
            value: ({ now, old }) => (!old ? "new" : !now ? "old" : null),
        });
    }
    if (!isCompared && functions.some(({ module }) => module !== functions[0].module))
        details.push({ id: "module", title: "Module", width: 110, value: ({ module }) => module });
    return [
        { id: "name", title: noun === "zone" ? "Zone" : "Function", value: ({ name }) => name },
        ...measures.flatMap((measure) => columnsOfMeasure(graph, measure)),
        ...details.filter(({ value }) => functions.some((func) => value(func) !== null)),
    ];
}

/**
 * @param {CallGraph} graph
 * @param {string} title
 * @param {Neighbour[]} rows
 * @returns {Column<Neighbour>[]}
 */
export function neighbourColumns(graph, title, rows) {
    const measures = measuresOf(graph).filter(({ key }) => key !== "self");
    return [
        {
            id: "name",
            title,
            least: 120,
            value: ({ func, count }) => func?.name ?? `${formatCount(count)} left out of this page`,
        },
        ...measures.slice(0, graph.isCompared ? 1 : 2).flatMap((measure) => {
            const sum = rows.reduce((sum, { now }) => sum + now[measure.key], 0) || 1;
            const share = (/** @type {Neighbour} */ { now }) => now[measure.key] / sum;
            return [
                { ...metricColumn(measure, "now"), share },
                ...(graph.isCompared ? [changeColumn(measure)] : []),
            ];
        }),
    ];
}

/**
 * A sorted copy. Rows with no value come last in any order.
 *
 * @param {Func[]} functions
 * @param {{column: Column<Func>, isDescending: boolean, isBySize: boolean}} sorting
 */
export function sortedBy(functions, { column, isDescending, isBySize }) {
    const keys = functions.map((func) => {
        const value = column.value(func);
        if (typeof value === "string") return value.toLowerCase();
        return isBySize ? Math.abs(value ?? 0) : value;
    });
    const sign = isDescending ? -1 : 1;
    return functions.toSorted(({ id: left }, { id: right }) => {
        const a = keys[left];
        const b = keys[right];
        if (a === null || b === null) return Number(a === null) - Number(b === null);
        return a < b ? -sign : a === b ? 0 : sign;
    });
}
