// A button with a menu of a table's columns.
import { el } from "huddle/core/dom.js";
import * as state from "huddle/core/state.js";

/**
 * @template {{id: string, title: string, meaning?: string}} Column
 * @param {string} key Under which state.js has the ids of those that are chosen.
 * @param {Column[]} columns The first is always shown.
 * @param {string} usual
 */
export function columnChooser(key, [first, ...columns], usual) {
    const isChosen = (/** @type {string} */ id) => state.get(key, usual).split(",").includes(id);
    const boxes = columns.map(({ id }) => el("input", { type: "checkbox", value: id }));
    const onchange = () =>
        state.set({
            [key]: boxes.flatMap((box) => (box.checked ? [box.value] : [])).join() || first.id,
        });
    const menu = el(
        "div",
        { class: "event-columns", popover: "auto", onchange },
        ...columns.map(({ title, meaning }, at) =>
            el("label", { title: meaning }, boxes[at], title),
        ),
    );
    const onclick = () => {
        const { right, top, bottom } = button.getBoundingClientRect();
        for (const box of boxes) box.checked = isChosen(box.value);
        const isLow = top > innerHeight / 3;
        const above = isLow ? "auto" : `${bottom + 4}px`;
        const below = isLow ? `${Math.min(innerHeight - top + 4, innerHeight - 170)}px` : "auto";
        menu.style.inset = `${above} ${innerWidth - right}px ${below} auto`;
    };
    const button = el("button", { onclick }, "Columns");
    button.popoverTargetElement = menu;
    return {
        element: el("span", {}, button, menu),
        chosen: () => [first, ...columns.filter(({ id }) => isChosen(id))],
    };
}
