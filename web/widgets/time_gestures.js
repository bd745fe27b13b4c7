// How the mouse, the touchpad and the keyboard move a time axis.
import { isShortcutFor } from "huddle/core/dom.js";
import { clamp, RULER_HEIGHT } from "huddle/widgets/time_axis.js";

/** @import { TimeAxis } from "huddle/widgets/time_axis.js" */
/** @typedef {Record<string, () => unknown>} Shortcuts By `KeyboardEvent.key`, in lower case. */

const DRAG_PIXELS = 4; // less is a click

/** @type {[string, string][]} */
export const axisKeys = [
    ["Wheel, W S", "Zoom"],
    ["Drag, A D", "Pan"],
    ["Shift wheel, Page Up, Page Down", "Scroll"],
    ["0", "Show the whole run"],
    ["Shift drag, or drag in the ruler", "Select a range"],
    ["Z", "Zoom to the range"],
];

/**
 * @param {TimeAxis} axis
 * @param {HTMLElement} scroller
 * @param {() => number | undefined} anchor The time to zoom about.
 * @returns {Shortcuts}
 */
export function axisShortcuts(axis, scroller, anchor) {
    return {
        w: () => axis.zoom(2 / 3, anchor()),
        s: () => axis.zoom(3 / 2, anchor()),
        a: () => axis.pan(-axis.width / 10),
        d: () => axis.pan(axis.width / 10),
        0: () => axis.showAll(),
        z: () => axis.range && axis.focus(axis.range),
        pageup: () => scroller.scrollBy(0, -0.7 * scroller.clientHeight),
        pagedown: () => scroller.scrollBy(0, 0.7 * scroller.clientHeight),
    };
}

/**
 * Makes calls wait for those before them, so that a key pressed twice takes two steps.
 *
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => Promise<void>} step
 */
export function inTurn(step) {
    /** @type {Promise<unknown>} */
    let last = Promise.resolve();
    return (/** @type {Arguments} */ ...values) =>
        (last = last.catch(() => {}).then(() => step(...values)));
}

/**
 * They work wherever the focus is while the view is shown, unless what has it uses the key.
 *
 * @param {HTMLElement} view
 * @param {Shortcuts} shortcuts
 */
export function listenForKeys(view, shortcuts) {
    document.addEventListener("keydown", (event) => {
        const action = shortcuts[event.key.toLowerCase()];
        const isTaken =
            event.defaultPrevented ||
            (event.key === "Enter" && event.target instanceof HTMLButtonElement) ||
            document.querySelector(":popover-open");
        if (!action || isTaken || !isShortcutFor(view, event)) return;
        event.preventDefault();
        // Enter should then act on the chart, and not on the button that was last pressed.
        if (event.target instanceof HTMLButtonElement)
            /** @type {HTMLElement | null} */ (view.querySelector(".chart"))?.focus();
        action();
    });
}

/** @param {WheelEvent} event */
const pixelsPerStep = (event) => (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 32);

/** @param {WheelEvent} event Says by how much to multiply what is in sight. */
export function wheelFactor(event) {
    const speed = event.ctrlKey ? 100 : 300; // a pinch comes with Ctrl, in small steps
    return Math.exp(clamp((event.deltaY * pixelsPerStep(event)) / speed, -1, 1));
}

/**
 * @param {WheelEvent} event
 * @param {TimeAxis} axis
 * @param {HTMLElement} scroller
 */
function onWheel(event, axis, scroller) {
    event.preventDefault();
    const unit = pixelsPerStep(event);
    const [across, down] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey) scroller.scrollTop += down || across;
    else if (Math.abs(across) > Math.abs(down)) axis.pan(across);
    else axis.zoom(wheelFactor(event), axis.timeAt(event.offsetX));
}

/**
 * @param {HTMLElement} element
 * @param {(from: PointerEvent) => (to: PointerEvent) => void} onPress Gives what follows a drag.
 * @param {(event: PointerEvent) => void} onClick
 */
export function listenForDrags(element, onPress, onClick) {
    /** @type {{from: PointerEvent, follow: (to: PointerEvent) => void, hasMoved: boolean} | null} */
    let drag = null;
    element.addEventListener("pointerdown", (from) => {
        if (from.button !== 0) return;
        element.setPointerCapture(from.pointerId);
        drag = { from, follow: onPress(from), hasMoved: false };
    });
    element.addEventListener("pointermove", (to) => {
        if (!drag) return;
        drag.hasMoved ||= Math.hypot(to.x - drag.from.x, to.y - drag.from.y) >= DRAG_PIXELS;
        if (drag.hasMoved) drag.follow(to);
    });
    element.addEventListener("pointerup", (event) => {
        if (drag && !drag.hasMoved) onClick(event);
        drag = null;
    });
    element.addEventListener("pointercancel", () => (drag = null));
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {TimeAxis} axis
 * @param {HTMLElement} scroller
 * @param {(event: PointerEvent) => void} onClick
 */
export function listenForGestures(canvas, axis, scroller, onClick) {
    /** @type {Parameters<typeof listenForDrags>[1]} */
    const onPress = ({ shiftKey, offsetX: x, offsetY: y }) => {
        const [held, top] = [axis.timeAt(x), scroller.scrollTop];
        return (to) => {
            const time = axis.timeAt(to.offsetX);
            if (shiftKey || y < RULER_HEIGHT) {
                axis.range = { start: Math.min(held, time), end: Math.max(held, time) };
            } else {
                axis.pan(((held - time) * axis.width) / axis.span);
                scroller.scrollTop = top + y - to.offsetY;
            }
        };
    };
    canvas.addEventListener("wheel", (event) => onWheel(event, axis, scroller), { passive: false });
    listenForDrags(canvas, onPress, onClick);
}
