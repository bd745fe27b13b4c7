// A bar beside a pane, which is dragged or moved with the arrow keys to change the pane's size.
import { el } from "huddle/core/dom.js";
import * as state from "huddle/core/state.js";

/**
 * @param {HTMLElement} pane The last in a column, or in a row.
 * @param {string} key Under which state.js has its size, in percent.
 * @param {number} usual
 * @param {{isInRow?: boolean}} [options]
 */
export function divider(pane, key, usual, { isInRow = false } = {}) {
    const bar = el("div", {
        class: "divider",
        role: "separator",
        tabindex: 0,
        "aria-label": `${isInRow ? "Width" : "Height"} of the pane`,
        "aria-orientation": isInRow && "vertical",
    });
    const bounded = (/** @type {number} */ share) =>
        Math.round(10 * Math.max(0, Math.min(share, 80))) / 10;
    const share = () => bounded(state.getNumbers(key, 1)?.[0] ?? usual);
    const apply = () => {
        pane.style.flex = `0 0 ${share()}%`;
        bar.ariaValueNow = String(share());
    };
    bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
    bar.addEventListener("pointermove", ({ pointerId, clientX, clientY }) => {
        const all = bar.parentElement?.getBoundingClientRect();
        if (!all || !bar.hasPointerCapture(pointerId)) return;
        const part = isInRow
            ? (all.right - clientX) / all.width
            : (all.bottom - clientY) / all.height;
        state.set({ [key]: bounded(100 * part) });
    });
    const [more, less] = isInRow ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
    bar.addEventListener("keydown", (event) => {
        if (event.key !== more && event.key !== less) return;
        state.set({ [key]: bounded(share() + (event.key === more ? 5 : -5)) });
        event.preventDefault();
    });
    state.watch([key], apply);
    apply();
    return bar;
}
