// A table that sorts by the heading that was clicked, and follows a filter.
import { Grid } from "huddle/widgets/grid.js";
import { matcherFor } from "huddle/core/search.js";
import * as state from "huddle/core/state.js";

/** @import { Column } from "huddle/widgets/grid.js" */

/**
 * @template Row
 * @param {object} options
 * @param {string} options.label
 * @param {string} options.key Of the state: a column's id, after a "-" if it descends.
 * @param {string} options.usual Its value until the user chooses.
 * @param {string} options.filterKey
 * @param {(row: Row) => string} options.textOf What the filter looks at.
 * @param {(row: Row) => void} options.onActivate
 */
export function sortedGrid({ label, key, usual, filterKey, textOf, onActivate }) {
    /** @type {{rows: Row[], columns: Column<Row>[]}} */
    let table = { rows: [], columns: [] };
    /** @type {Grid<Row>} */
    const grid = new Grid({
        label,
        onSort: ({ id, format }) => {
            const [first, second] = format ? [`-${id}`, id] : [id, `-${id}`];
            state.set({ [key]: state.get(key, usual) === first ? second : first });
        },
        onActivate,
    });
    const show = (next = table) => {
        table = next;
        const order = state.get(key, usual);
        const sorting = { id: order.replace(/^-/, ""), isDescending: order.startsWith("-") };
        const value = table.columns.find(({ id }) => id === sorting.id)?.value ?? (() => 0);
        const matches = matcherFor(state.get(filterKey));
        const rows = table.rows
            .filter((row) => matches(textOf(row)))
            .sort((left, right) => {
                const [a, b] = (sorting.isDescending ? [right, left] : [left, right]).map(value);
                return typeof a === "string" ? a.localeCompare(String(b)) : Number(a) - Number(b);
            });
        grid.setColumns(table.columns, sorting);
        grid.setRows(rows);
    };
    state.watch([key, filterKey], () => show());
    return { element: grid.element, show };
}
