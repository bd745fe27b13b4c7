// Elements are made only here, and text only ever becomes a text node.

/** @typedef {Node | string | null | false | undefined} Child */

/**
 * `on…` properties are listeners; the rest are attributes, left out if false or undefined.
 *
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: never) => void)>} [properties]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function el(tag, properties = {}, ...children) {
    const element = document.createElement(tag);
    for (const [name, value] of Object.entries(properties)) {
        if (typeof value === "function")
            element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
        else if (value !== false && value !== undefined)
            element.setAttribute(name, value === true ? "" : String(value));
    }
    element.append(
        ...children.filter((child) => typeof child === "string" || child instanceof Node),
    );
    return element;
}

/**
 * What a view shows in place of data that the capture lacks.
 *
 * @param {string} lack
 * @param {string} [command]
 */
export function emptyView(lack, command) {
    return el("div", { class: "empty" }, el("p", {}, lack), command && el("code", {}, command));
}

/** @type {Record<string, number[]>} The step of each arrow key, across and down. */
export const ARROWS = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, -1],
    ArrowDown: [0, 1],
};

const tooltip = el("div", { class: "tooltip", role: "tooltip", hidden: true });

/**
 * Shows lines beside a point of the window, the first as a title. With none, it hides.
 *
 * @param {string[]} lines
 */
export function showTooltip(lines, x = 0, y = 0) {
    tooltip.hidden = lines.length === 0;
    if (tooltip.hidden) return;
    tooltip.replaceChildren(...lines.map((line) => el("div", {}, line)));
    document.body.append(tooltip);
    const { width, height } = tooltip.getBoundingClientRect();
    tooltip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - width - 4))}px`;
    tooltip.style.top = `${y + 18 + height < innerHeight ? y + 18 : Math.max(4, y - height - 8)}px`;
}

/**
 * Whether a key is being typed into a field, and so is no shortcut.
 *
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
    return (
        event.target instanceof HTMLSelectElement ||
        (event.target instanceof HTMLInputElement && event.target.type !== "checkbox")
    );
}

/**
 * Whether a key is meant for a view: one that is in sight, with no dialog over it.
 *
 * @param {HTMLElement} view
 * @param {KeyboardEvent} event
 */
export function isShortcutFor(view, event) {
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    return !view.hidden && !isChord && !isTyping(event) && !document.querySelector("dialog[open]");
}
