// Under the waterfall: the advice, and tables of modules, constructors and files.
import { el } from "huddle/core/dom.js";
import { formatBytes, formatCount, formatTime } from "huddle/core/format.js";
import { sortedGrid } from "huddle/widgets/sorted_grid.js";
import { prose } from "huddle/start/start_headline.js";
import { FILTER } from "huddle/start/start_waterfall.js";
import * as state from "huddle/core/state.js";

/** @import { Panel } from "huddle/widgets/controls.js" */
/** @import { Column } from "huddle/widgets/grid.js" */
/** @import { Advice, Explanation } from "huddle/start/start_model.js" */
/** @typedef {Record<string, string | number | boolean>} Fields */
/** @typedef {[key: string, title: string, meaning?: string]} Heading */

/** @type {Heading[]} */
const MODULE_FIGURES = [
    ["ns", "Time", "Search, load, relocate and initialize together"],
    ["search_ns", "Search"],
    ["load_ns", "Load"],
    ["relocate_ns", "Relocate"],
    ["initialize_ns", "Initialize"],
    ["loads", "Loads", "How often it was loaded"],
    ["failed_opens", "Misses", "Places where the loader looked for it in vain"],
    ["relocations", "Relocations"],
    ["lookups", "Look-ups", "Of symbols, for its relocations"],
    ["faults", "Faults"],
    ["resident_bytes", "Resident"],
    ["read_bytes", "Read", "From disk"],
];

/** @type {(id: string, title: string, width?: number) => Column<Fields>} */
const text = (id, title, width) => ({ id, title, width, value: (row) => String(row[id] ?? "") });

/**
 * A column for each figure that some row has. The end of its key tells its unit.
 *
 * @param {Fields[]} rows
 * @param {Heading[]} headings
 * @returns {Column<Fields>[]}
 */
function figures(rows, headings) {
    return headings.flatMap(([id, title, meaning]) => {
        const value = (/** @type {Fields} */ row) => Number(row[id]) || 0;
        const most = rows.reduce((most, row) => Math.max(most, value(row)), 0);
        if (most <= Number(id === "loads")) return [];
        const unit = /(?:^|_)(ns|bytes)$/.exec(id)?.[1];
        const format = unit === "ns" ? formatTime : unit ? formatBytes : formatCount;
        return {
            id,
            title,
            meaning,
            unit,
            width: 76,
            value,
            format,
            share: ["ns", "resident_bytes"].includes(id) ? (row) => value(row) / most : undefined,
        };
    });
}

/**
 * @param {string} title
 * @param {Fields[]} rows
 * @param {Column<Fields>[]} columns
 * @returns {Panel}
 */
function table(title, rows, columns) {
    const id = title.toLowerCase();
    const { element, show } = sortedGrid({
        label: title,
        key: `${id}Sort`,
        usual: "-ns",
        filterKey: FILTER,
        textOf: (/** @type {Fields} */ row) => `${row.module ?? row.file} ${row.function ?? ""}`,
        onActivate: (row) => state.set({ [FILTER]: String(row.module ?? row.file) }),
    });
    const update = () => show({ rows, columns });
    return { id, title: `${title} (${formatCount(rows.length)})`, element, update };
}

/** @param {Advice} advice */
function adviceItem({ action, technique, most_ns: ns, most_bytes: bytes }) {
    const savings = [ns > 0 && formatTime(ns), bytes > 0 && formatBytes(bytes)].filter(Boolean);
    return el(
        "li",
        {},
        el(
            "span",
            { class: "faint" },
            savings.length > 0 && "up to ",
            el("b", {}, savings.join(", ")),
        ),
        el("span", {}, ...prose(action)),
        technique && el("small", { title: "A technique of huddle optimize" }, technique),
    );
}

/**
 * @param {Explanation} explanation
 * @returns {Panel[]}
 */
export function panelsOf({ advice, modules, initializers, files }) {
    const items = advice.length
        ? advice.map(adviceItem)
        : [el("p", { class: "faint" }, "There is no advice.")];
    const totals = modules.map((each) => ({
        ...each,
        ns: each.search_ns + each.load_ns + each.relocate_ns + each.initialize_ns,
        use: `${each.used ? each.use : "unused"}${each.dlopened ? ", dlopen" : ""}`,
    }));
    return [
        {
            id: "advice",
            title: "Advice",
            element: el("ol", { class: "start-advice" }, ...items),
            update() {},
        },
        table("Modules", totals, [
            text("module", "Module", 220),
            { ...text("use", "Use", 70), isNeverCut: true },
            ...figures(totals, MODULE_FIGURES),
            text("path", "Path"),
        ]),
        table("Constructors", initializers, [
            ...figures(initializers, [["ns", "Time"]]),
            text("module", "Module", 260),
            text("function", "Function"),
        ]),
        table("Files", files, [
            ...figures(files, [
                ["ns", "Time"],
                ["bytes", "Read"],
            ]),
            text("file", "File"),
        ]),
    ];
}
