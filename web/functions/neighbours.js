// The callers and callees of a function. Each leads on to its own, and Backspace leads back.
import { el } from "huddle/core/dom.js";
import { formatCount } from "huddle/core/format.js";
import { neighbourColumns } from "huddle/functions/function_columns.js";
import { Grid } from "huddle/widgets/grid.js";
import * as state from "huddle/core/state.js";

/** @import { CallGraph, Func, Neighbour } from "huddle/functions/call_graph.js" */

export class Neighbours {
    #graph;
    #heading = el("h2");
    /** @type {string[]} */
    #trail = [];
    #grids = { callers: this.#makeGrid("Callers"), callees: this.#makeGrid("Callees") };

    /** @param {CallGraph} graph */
    constructor(graph) {
        this.#graph = graph;
        this.element = el(
            "aside",
            {},
            this.#heading,
            this.#grids.callers.element,
            this.#grids.callees.element,
        );
        this.element.addEventListener("keydown", ({ key }) => {
            if (key === "Backspace" && this.#trail.length)
                state.set({ function: this.#trail.pop() ?? null });
        });
    }

    /**
     * @param {string} label
     * @returns {Grid<Neighbour>}
     */
    #makeGrid(label) {
        const onActivate = (/** @type {Neighbour} */ { func }) => {
            if (!func) return;
            this.#trail.push(state.get("function"));
            state.set({ function: func.name });
        };
        return new Grid({ label, onActivate, mark: ({ func }) => !func && "faint" });
    }

    /** @param {Func | undefined} func */
    show(func) {
        this.#heading.textContent = this.#heading.title = func?.name ?? "";
        const isZone = this.#graph.noun === "zone";
        this.#fill("callers", isZone ? "Inside" : "Callers", func);
        this.#fill("callees", isZone ? "Contains" : "Callees", func);
    }

    /**
     * @param {"callers" | "callees"} which
     * @param {string} title
     * @param {Func | undefined} func
     */
    #fill(which, title, func) {
        const rows = func ? this.#graph.neighbours(func, which) : [];
        const grid = this.#grids[which];
        const count = rows.reduce((sum, row) => sum + row.count, 0);
        grid.setRows(rows);
        grid.setColumns(neighbourColumns(this.#graph, `${title} (${formatCount(count)})`, rows));
        grid.element.scrollTop = 0;
    }
}
