// The names beside a chart's rows, and which of its sections are collapsed.
import { el } from "huddle/core/dom.js";
import * as state from "huddle/core/state.js";

/** @import { ChartOptions, PlacedRow, Section } from "huddle/widgets/time_chart.js" */

/** In state.js it is the ids that are closed or, after a "*", those that are open. */
export class Folds {
    /** @param {string} key */
    constructor(key) {
        this.key = key;
    }

    get #ids() {
        return new Set(state.get(this.key).split(",").filter(Boolean));
    }

    get isAllClosed() {
        return this.#ids.has("*");
    }

    /** @returns {(id: string) => boolean} Whether it is open, as of now. */
    read() {
        const ids = this.#ids;
        return (id) => ids.has(id) === ids.has("*");
    }

    /** @param {string} id */
    toggle(id) {
        const ids = this.#ids;
        if (!ids.delete(id)) ids.add(id);
        state.set({ [this.key]: [...ids].join() });
    }

    /** @param {string} id */
    open(id) {
        if (!this.read()(id)) this.toggle(id);
    }

    toggleAll() {
        state.set({ [this.key]: this.isAllClosed ? null : "*" });
    }
}

/**
 * Leaves the same text alone, so that it stays selected.
 *
 * @param {Element} element
 * @param {string} text
 */
function setText(element, text) {
    if (element.textContent !== text) element.textContent = text;
}

export class SectionLabels {
    element = el("div", { class: "chart-labels" });
    /** @type {Map<string, {label: HTMLElement, section: Section}>} Kept, so that one keeps the focus. */
    #shown = new Map();
    #actions;

    /** @param {Pick<ChartOptions, "onToggle" | "onChoose">} actions */
    constructor(actions) {
        this.#actions = actions;
    }

    /** @param {Section} section */
    #make(section) {
        const toggle = el(
            "button",
            { onclick: () => this.#actions.onToggle(made.section) },
            el("span", { class: "twisty" }),
        );
        const label = el("div", { class: "chart-label" }, toggle, el("b"), el("span"), el("small"));
        const made = { label, section };
        label.addEventListener("click", () => this.#actions.onChoose?.(made.section));
        this.#shown.set(section.id, made);
        return made;
    }

    /**
     * @param {Section} section
     * @param {boolean} isCurrent
     */
    #update(section, isCurrent) {
        const shown = this.#shown.get(section.id) ?? this.#make(section);
        const { label } = Object.assign(shown, { section });
        const [toggle, title, detail, note] = label.children;
        toggle.ariaLabel = label.title = `${section.title} ${section.detail ?? ""}`.trim();
        toggle.ariaExpanded = section.isOpen === undefined ? null : String(section.isOpen);
        setText(title, section.title);
        setText(detail, section.detail ?? "");
        setText(note, section.note?.() ?? "");
        label.ariaCurrent = String(isCurrent);
        label.classList.toggle("pinned", section.isPinned ?? false);
        label.style.paddingLeft = `${4 + 12 * Math.min(section.indent ?? 0, 8)}px`;
        return label;
    }

    /**
     * @param {PlacedRow[]} rows Those in sight. A label stays beside the first of its section's.
     * @param {number} padding
     * @param {string} [current]
     */
    show(rows, padding, current) {
        /** @type {Map<string, {section: Section, top: number, bottom: number}>} */
        const places = new Map();
        for (const { section, top, row } of rows)
            places.set(section.id, {
                section,
                top: places.get(section.id)?.top ?? top,
                bottom: top + row.height,
            });
        for (const [id, { label }] of this.#shown) {
            if (places.has(id)) continue;
            label.remove();
            this.#shown.delete(id);
        }
        /** @type {HTMLElement | null} */
        let next = null;
        for (const { section, top, bottom } of [...places.values()].sort((a, b) => b.top - a.top)) {
            const label = this.#update(section, section.id === current);
            label.style.top = `${top - padding}px`;
            label.style.height = `${bottom - top + 2 * padding}px`;
            if (!label.isConnected) this.element.insertBefore(label, next);
            next = label;
        }
    }
}
