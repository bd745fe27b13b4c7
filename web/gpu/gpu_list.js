// A frame's events: a tree, or ranked by a column.
import { columnChooser } from "huddle/widgets/column_chooser.js";
import { el } from "huddle/core/dom.js";
import { formatCount } from "huddle/core/format.js";
import { compared, differenceOf, eventColumns, metricColumns } from "huddle/gpu/gpu_columns.js";
import { filterField, toggle, toggleButton } from "huddle/widgets/controls.js";
import { Grid } from "huddle/widgets/grid.js";
import { matcherFor } from "huddle/core/search.js";
import { Folds } from "huddle/widgets/section_labels.js";
import * as state from "huddle/core/state.js";

/** @import { Column } from "huddle/gpu/gpu_columns.js" */
/** @import { GpuEvent, GpuFrames } from "huddle/gpu/gpu_frame.js" */

/** @type {(column: Column) => Column} */
const withContext = (column) => ({
    ...column,
    value: (event) => event.context + column.value(event),
});

/**
 * The most comes first; for a change, another click has the least first. The next is the tree again.
 *
 * @param {Column} column
 */
function onSort({ id, format }) {
    const isAgain = id === state.get("gpuSort");
    if (isAgain && id.startsWith("change-") && !state.get("gpuAscending")) toggle("gpuAscending");
    else state.set({ gpuSort: format && id !== "id" && !isAgain ? id : null, gpuAscending: null });
}

/**
 * The work; or by a figure that only parents have, those.
 *
 * @param {GpuEvent[]} events
 * @param {Column} column
 * @param {boolean} isDescending
 */
function ranked(events, { value }, isDescending) {
    const known = events.filter((event) => value(event) !== null);
    const isOfWork = known.some(({ isWork }) => isWork);
    return (isOfWork ? events.filter(({ isWork }) => isWork) : known).sort(
        (a, b) => (isDescending ? -1 : 1) * (Number(value(a)) - Number(value(b))),
    );
}

export class EventList {
    #frames;
    #columns;
    #chooser;
    #folds = new Folds("closedEvents");
    #isOpen = this.#folds.read();
    /** @type {GpuEvent[]} Those that pass the filters, in sight or not. */
    #passed = [];
    /** @type {Set<GpuEvent>} */
    #parents = new Set();
    /** @type {Column | undefined} */
    #sortedBy;
    #count = el("span", { class: "faint event-status", role: "status" });
    #fold = el("button", { onclick: () => this.#toggleAll() });

    /**
     * @param {GpuFrames} frames
     * @param {(event: GpuEvent) => void} onActivate
     */
    constructor(frames, onActivate) {
        this.#frames = frames;
        this.#columns = eventColumns(frames);
        const usual = frames.old ? "id,isolated" : "id,isolated,children,pipelined,spread";
        this.#chooser = columnChooser("gpuColumns", this.#columns, usual);
        /** @type {Grid<GpuEvent>} */
        this.grid = new Grid({
            label: "GPU events",
            branch: (event) => ({
                depth: this.#sortedBy ? 0 : event.depth,
                isOpen: this.#parents.has(event) ? this.#isOpen(event.key) : undefined,
            }),
            onToggle: ({ key }) => this.#folds.toggle(key),
            onSelect: ({ key }) => state.set({ event: key }),
            onActivate,
            mark: ({ hasWork, children, changedArguments }) =>
                changedArguments ? "gpu-changed" : !hasWork && !children.length && "faint",
            onSort,
        });
        const tools = el(
            "div",
            { class: "toolbar gpu-tools" },
            filterField("gpuFilter", "Filter events"),
            toggleButton("work", "GPU work only", "Leave out state, barriers and markers (G)"),
            this.#fold,
            this.#count,
            this.#chooser.element,
        );
        this.element = el("div", { class: "gpu-panel" }, tools, this.grid.element);
        state.watch(["gpuFilter", "work", "gpuSort", "gpuAscending", "gpuColumns"], () =>
            this.#filter(),
        );
        state.watch([this.#folds.key], () => this.#show());
        state.watch(["event"], () => this.follow());
        new ResizeObserver(() => this.grid.reveal()).observe(this.grid.element);
        this.#filter();
    }

    get selected() {
        return this.#frames.selected;
    }

    get shortcuts() {
        return {
            g: () => toggle("work"),
            j: () => this.step(1),
            k: () => this.step(-1),
            e: () => this.grid.element.focus(),
            c: () => this.#toggleAll(),
        };
    }

    /** @param {1 | -1} direction To the next work that passes the filter, or the one before. */
    step(direction) {
        const { selected } = this;
        const passed = direction > 0 ? this.#passed : this.#passed.toReversed();
        const at = passed.indexOf(selected);
        const next = passed.find(
            (event, place) =>
                (event.isWork || this.#sortedBy) &&
                (at < 0 ? direction * (event.id - selected.id) > 0 : place > at),
        );
        if (next) state.set({ event: next.key });
    }

    /** Opens what hides the selected event, and scrolls to it. */
    follow() {
        const { selected } = this;
        for (let event = selected.parent; event && !this.#sortedBy; event = event.parent)
            this.#folds.open(this.#frames.find(event.key).key);
        this.grid.select(selected);
    }

    /** The frame and its first submit stay open, as there would be nothing to see. */
    #toggleAll() {
        const [root] = this.#frames.now.events;
        const open = ["*", root.key, ...root.children.slice(0, 1).map(({ key }) => key)];
        state.set({ [this.#folds.key]: this.#folds.isAllClosed ? null : open.join() });
    }

    #chosenColumns() {
        const metrics = new Set(
            this.#frames.old ? metricColumns(this.#frames).map(({ id }) => id) : [],
        );
        return this.#chooser
            .chosen()
            .flatMap((column) => (metrics.has(column.id) ? compared(column) : column));
    }

    /** An event passes with all that is in it, and keeps its ancestors. */
    #filter() {
        const matches = matcherFor(state.get("gpuFilter"));
        const isWorkOnly = state.get("work");
        /** @type {GpuEvent[]} */
        const passed = [];
        this.#parents.clear();
        /** @type {(event: GpuEvent, isWanted: boolean) => void} */
        const visit = (event, isWanted) => {
            const { kind, title, note, pipeline, other } = event;
            if (isWorkOnly && event.parent && !event.hasWork && !other?.hasWork) return;
            const text = `${kind} ${title} ${pipeline?.name ?? ""} ${note}`;
            isWanted ||= matches(text);
            const length = passed.push(event);
            for (const child of this.#frames.childrenOf(event)) visit(child, isWanted);
            if (passed.length > length) this.#parents.add(event);
            else if (!isWanted && !(this.#frames.old && matches(differenceOf(event) + text)))
                passed.pop();
        };
        visit(this.#frames.now.events[0], false);

        const columns = this.#chosenColumns();
        const sortedBy = (this.#sortedBy = columns.find(({ id }) => id === state.get("gpuSort")));
        const isDescending = !state.get("gpuAscending");
        this.#passed = sortedBy ? ranked(passed, sortedBy, isDescending) : passed;
        if (sortedBy) {
            columns[0] = withContext(columns[0]);
            this.#parents.clear();
        }
        this.#count.textContent = `${formatCount(this.#passed.length)} events`;
        this.grid.setColumns(columns, sortedBy && { id: sortedBy.id, isDescending });
        this.#show();
        this.grid.element.scrollTop = 0;
        this.grid.select(this.selected);
        if (!sortedBy) this.grid.reveal();
    }

    #show() {
        this.#isOpen = this.#folds.read();
        this.#fold.textContent = this.#folds.isAllClosed ? "Expand all" : "Collapse all";
        let closedAt = Infinity;
        this.grid.setRows(
            this.#passed.filter((event) => {
                if (event.depth > closedAt) return false;
                closedAt =
                    this.#parents.has(event) && !this.#isOpen(event.key) ? event.depth : Infinity;
                return true;
            }),
        );
    }
}
