// A bar above a pane, which is dragged or moved with the arrow keys to change the pane's height.
import { el } from "./dom.js";
import * as state from "./state.js";

/**
 * @param {HTMLElement} pane The last in a column.
 * @param {string} key Under which state.js has its height, in percent.
 * @param {number} usual
 */
export function dividerAbove(pane, key, usual) {
    const bar = el("div", {
        class: "divider",
        role: "separator",
        tabindex: 0,
        "aria-label": "Height of the pane",
    });
    const bounded = (/** @type {number} */ share) =>
        Math.round(10 * Math.max(0, Math.min(share, 80))) / 10;
    const share = () => bounded(state.getNumbers(key, 1)?.[0] ?? usual);
    const apply = () => {
        pane.style.flex = `0 0 ${share()}%`;
        bar.ariaValueNow = String(share());
    };
    bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
    bar.addEventListener("pointermove", ({ pointerId, clientY }) => {
        const column = bar.parentElement?.getBoundingClientRect();
        if (column && bar.hasPointerCapture(pointerId))
            state.set({ [key]: bounded((100 * (column.bottom - clientY)) / column.height) });
    });
    bar.addEventListener("keydown", (event) => {
        if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
        state.set({ [key]: bounded(share() + (event.key === "ArrowUp" ? 5 : -5)) });
        event.preventDefault();
    });
    state.watch([key], apply);
    apply();
    return bar;
}
