// A table or a tree of any length: only the rows in sight are in the document.
//
// Arrow keys move, Shift extends, and Ctrl-C copies the selected rows as cells of a spreadsheet.
import { el } from "huddle/core/dom.js";

const ROW_HEIGHT = 22;
const CELL_PADDING = 16;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} id
 * @property {string} title
 * @property {string} [meaning] Of its metrics, as a tooltip.
 * @property {number} [width] In pixels; numbers widen it. Without it, it takes what is left.
 * @property {boolean} [isNeverCut] Its text widens it too.
 * @property {number} [least] The narrowest that it then gets.
 * @property {(row: Row) => string | number | null} value What is copied, and sorted by.
 * @property {(value: number, row: Row) => string} [format] Makes it a column of numbers.
 * @property {string} [unit] Of the copied numbers.
 * @property {(row: Row) => number} [share] From 0 to 1, for a bar behind the text.
 */

/**
 * @template Row
 * @typedef {object} GridOptions
 * @property {string} label For screen readers.
 * @property {(row: Row) => void} [onSelect] The user has moved to it.
 * @property {() => void} [onSelection] The selected rows may have changed, for any reason.
 * @property {() => Promise<void> | undefined} [loadAll] Sets the rows that are still to come, if any.
 * @property {(row: Row) => void} [onActivate] Enter, or a double click.
 * @property {(column: Column<Row>) => void} [onSort] Its heading was clicked.
 * @property {(row: Row) => {depth: number, isOpen?: boolean}} [branch] For a tree. A leaf has no `isOpen`.
 * @property {(row: Row) => void} [onToggle]
 * @property {(row: Row) => string | false} [mark] A class for the row.
 */

/**
 * Quotes what would part cells, and keeps text from being taken for a formula.
 *
 * @param {string | number | null} value
 */
function spreadsheetCell(value) {
    if (typeof value !== "string") return String(value ?? "");
    const text = /^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value;
    return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @template Row */
export class Grid {
    /** @type {Column<Row>[]} */
    #columns = [];
    /** @type {(number | undefined)[]} In step with them. */
    #widths = [];
    /** @type {readonly Row[]} */
    #rows = [];
    #current = -1;
    #anchor = -1;
    /** @type {Promise<void> | undefined} While Ctrl-A waits for rows. */
    #selectingAll;
    #options;
    #head = el("div", { class: "grid-row grid-head", role: "row" });
    #body = el("div", { class: "grid-body", role: "rowgroup" });
    /** @type {Map<number, HTMLElement>} */
    #shown = new Map();

    /** @param {GridOptions<Row>} options */
    constructor(options) {
        this.#options = options;
        this.element = el(
            "div",
            {
                class: "grid",
                role: options.branch ? "treegrid" : "grid",
                tabindex: 0,
                "aria-label": options.label,
                "aria-multiselectable": "true",
            },
            this.#head,
            this.#body,
        );
        this.element.addEventListener("scroll", () => this.#render());
        this.element.addEventListener("keydown", (event) => this.#onKey(event));
        document.addEventListener("copy", (event) => this.#onCopy(event));
        new ResizeObserver(() => this.#render()).observe(this.element);
    }

    /**
     * @param {Column<Row>[]} columns
     * @param {{id: string, isDescending: boolean, isBySize?: boolean}} [sorting]
     */
    setColumns(columns, sorting) {
        this.#columns = columns;
        this.#widths = columns.map(({ width }) => width);
        const { onSort } = this.#options;
        this.#head.replaceChildren(
            ...columns.map((column) => {
                const order =
                    sorting?.id === column.id &&
                    (sorting.isBySize
                        ? "other"
                        : sorting.isDescending
                          ? "descending"
                          : "ascending");
                return el(
                    "div",
                    {
                        role: "columnheader",
                        class: column.format && "number",
                        title: column.meaning,
                        "aria-sort": order,
                    },
                    onSort
                        ? el("button", { onclick: () => onSort(column) }, column.title)
                        : column.title,
                );
            }),
        );
        this.refresh();
    }

    /** @param {readonly Row[]} rows The current one stays so if it is among them, and the selection if rows were only added after it. */
    setRows(rows) {
        const last = Math.max(this.#anchor, this.#current);
        if (this.#rows.some((row, at) => at <= last && row !== rows[at]))
            this.#current = this.#anchor = rows.indexOf(this.#rows[this.#current]);
        this.#rows = rows;
        this.element.setAttribute("aria-rowcount", String(rows.length + 1));
        this.#body.style.height = `${rows.length * ROW_HEIGHT}px`;
        this.refresh();
        this.#options.onSelection?.();
    }

    get selection() {
        const ends = [this.#anchor, this.#current];
        return this.#current < 0 ? [] : this.#rows.slice(Math.min(...ends), Math.max(...ends) + 1);
    }

    /** @returns {Row | undefined} */
    get current() {
        return this.#rows[this.#current];
    }

    /** @param {Row | undefined} row Is scrolled to, with no call of `onSelect`. */
    select(row) {
        if (row !== this.current)
            this.#moveTo(row === undefined ? -1 : this.#rows.indexOf(row), false);
    }

    refresh() {
        this.#shown.clear();
        this.#body.replaceChildren();
        this.#render();
    }

    /** @param {number} index */
    #isSelected(index) {
        return this.#current >= 0 && (index - this.#anchor) * (index - this.#current) <= 0;
    }

    /**
     * @param {Row} row
     * @param {Column<Row>} column
     */
    #makeCell(row, column) {
        const value = column.value(row);
        const text =
            typeof value === "number" && column.format
                ? column.format(value, row)
                : String(value ?? "");
        const cell = el(
            "div",
            {
                role: "gridcell",
                class: column.format && "number",
                title: column.format ? undefined : text,
            },
            text,
        );
        if (column.share) cell.style.setProperty("--share", `${100 * column.share(row)}%`);
        return cell;
    }

    /** @param {number} index */
    #makeRow(index) {
        const row = this.#rows[index];
        const cells = this.#columns.map((column) => this.#makeCell(row, column));
        const element = el(
            "div",
            {
                class: `grid-row ${this.#options.mark?.(row) || ""}`.trim(),
                role: "row",
                "aria-rowindex": index + 2,
                style: `top: ${index * ROW_HEIGHT}px`,
            },
            ...cells,
        );
        element.addEventListener("mousedown", (event) => {
            if (event.shiftKey) event.preventDefault(); // or the browser would select text too
            this.element.focus({ preventScroll: true });
            this.#userMoves(index, event.shiftKey);
        });
        element.addEventListener("dblclick", () => this.#options.onActivate?.(row));
        const branch = this.#options.branch?.(row);
        if (branch) {
            element.setAttribute("aria-level", String(branch.depth + 1));
            if (branch.isOpen !== undefined)
                element.setAttribute("aria-expanded", String(branch.isOpen));
            const toggle = () => branch.isOpen !== undefined && this.#options.onToggle?.(row);
            cells[0].prepend(
                el("span", {
                    class: "twisty",
                    style: `margin-left: ${14 * branch.depth}px`,
                    onclick: toggle,
                }),
            );
        }
        return element;
    }

    #render() {
        const first = Math.max(Math.floor(this.element.scrollTop / ROW_HEIGHT) - 5, 0);
        const end = Math.min(
            first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 10,
            this.#rows.length,
        );
        for (const [index, element] of this.#shown) {
            if (index >= first && index < end) continue;
            element.remove();
            this.#shown.delete(index);
        }
        // In order, so that text can be selected across rows.
        for (let index = end - 1; index >= first; index--) {
            let element = this.#shown.get(index);
            if (!element) {
                element = this.#body.insertBefore(
                    this.#makeRow(index),
                    this.#shown.get(index + 1) ?? null,
                );
                this.#shown.set(index, element);
            }
            element.setAttribute("aria-selected", String(this.#isSelected(index)));
        }
        this.#fitColumns();
    }

    /** A number is never cut short. Its column stays as wide, so that scrolling does not jitter. */
    #fitColumns() {
        const rows = [this.#head, ...this.#shown.values()];
        const text = new Range();
        const tracks = this.#columns.map(({ format, isNeverCut, least = 160 }, at) => {
            let width = this.#widths[at];
            if (!width) return `minmax(${least}px, 1fr)`;
            for (const { children } of format || isNeverCut ? rows : []) {
                text.selectNodeContents(children[at]);
                width = Math.max(
                    width,
                    Math.ceil(text.getBoundingClientRect().width) + CELL_PADDING,
                );
            }
            this.#widths[at] = width;
            return `${width}px`;
        });
        this.element.style.setProperty("--columns", tracks.join(" "));
    }

    /**
     * @param {number} index
     * @param {boolean} extend
     */
    #moveTo(index, extend) {
        this.#current = index;
        if (!extend || this.#anchor < 0) this.#anchor = index;
        this.#selectingAll = undefined;
        this.reveal();
        this.#options.onSelection?.();
    }

    #selectAll() {
        [this.#current, this.#anchor] = [0, this.#rows.length - 1];
        this.#render();
        this.#options.onSelection?.();
    }

    #loadAndSelectAll() {
        this.#selectAll();
        const waiting = this.#options.loadAll?.()?.then(() => {
            if (this.#selectingAll !== waiting) return;
            this.#selectingAll = undefined;
            this.#selectAll();
        });
        this.#selectingAll = waiting;
    }

    /** Scrolls to the current row. */
    reveal() {
        const { scrollTop, clientHeight } = this.element;
        const top = this.#current * ROW_HEIGHT;
        if (this.#current >= 0)
            this.element.scrollTop = Math.min(
                top,
                Math.max(scrollTop, top + 2 * ROW_HEIGHT + 2 - clientHeight),
            );
        this.#render();
    }

    /**
     * @param {number} index
     * @param {boolean} extend
     */
    #userMoves(index, extend) {
        this.#moveTo(Math.min(Math.max(index, 0), this.#rows.length - 1), extend);
        if (this.current !== undefined) this.#options.onSelect?.(this.current);
    }

    /** @param {boolean} opens */
    #stepInTree(opens) {
        const { branch, onToggle } = this.#options;
        if (!branch || this.current === undefined) return;
        const { depth, isOpen } = branch(this.current);
        if (isOpen === !opens) return onToggle?.(this.current);
        const isParent = (/** @type {Row} */ row, /** @type {number} */ at) =>
            at < this.#current && branch(row).depth < depth;
        const next = opens ? (isOpen ? this.#current + 1 : -1) : this.#rows.findLastIndex(isParent);
        if (next >= 0) this.#userMoves(next, false);
    }

    /** @param {KeyboardEvent} event */
    #onKey(event) {
        if (event.target !== this.element || event.altKey) return; // Alt ← is Back
        const page = Math.floor(this.element.clientHeight / ROW_HEIGHT) - 2;
        /** @type {Record<string, number>} */
        const steps = {
            ArrowUp: -1,
            ArrowDown: 1,
            PageUp: -page,
            PageDown: page,
            Home: -Infinity,
            End: Infinity,
        };
        if (event.key in steps) {
            this.#userMoves(this.#current + steps[event.key], event.shiftKey);
        } else if (event.key === "ArrowRight" || event.key === "ArrowLeft") {
            this.#stepInTree(event.key === "ArrowRight");
        } else if (event.key === "Enter" && this.current !== undefined) {
            this.#options.onActivate?.(this.current);
        } else if (event.key === "a" && (event.ctrlKey || event.metaKey)) {
            this.#loadAndSelectAll();
        } else {
            return;
        }
        getSelection()?.removeAllRanges();
        event.preventDefault();
    }

    /** @param {ClipboardEvent} event Text that the user has selected is copied as usual. */
    #onCopy(event) {
        if (document.activeElement !== this.element || this.#current < 0 || String(getSelection()))
            return;
        event.preventDefault();
        const type = "text/plain";
        if (!this.#selectingAll) return event.clipboardData?.setData(type, this.#selectedText());
        const blob = this.#selectingAll.then(() => new Blob([this.#selectedText()], { type }));
        navigator.clipboard.write([new ClipboardItem({ [type]: blob })]);
    }

    #selectedText() {
        const head = this.#columns.map(({ title, unit }) => (unit ? `${title} (${unit})` : title));
        const lines = [
            head,
            ...this.selection.map((row) => this.#columns.map((column) => column.value(row))),
        ];
        return lines.map((cells) => `${cells.map(spreadsheetCell).join("\t")}\n`).join("");
    }
}
