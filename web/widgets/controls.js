// Buttons and choices that each stand for one key of the state.
import { el } from "huddle/core/dom.js";
import * as state from "huddle/core/state.js";

/** @param {string} key Is "1", or absent. */
export const toggle = (key) => state.set({ [key]: state.get(key) ? null : 1 });

/**
 * @param {string} key
 * @param {string} text
 * @param {string} title
 */
export function toggleButton(key, text, title) {
    const button = el("button", { title, onclick: () => toggle(key) }, text);
    const update = () => (button.ariaPressed = String(Boolean(state.get(key))));
    state.watch([key], update);
    update();
    return button;
}

/**
 * @param {string} key
 * @param {string} label
 */
export function filterField(key, label) {
    const input = el("input", {
        type: "search",
        placeholder: label,
        "aria-label": label,
        oninput: () => state.set({ [key]: input.value }),
    });
    const update = () => (input.value = state.get(key));
    state.watch([key], update);
    update();
    return input;
}

/**
 * A row of buttons, some pressed. They are kept while their names stay, and so is the focus.
 *
 * @param {string} label
 * @param {(name: string) => void} onPress
 */
export function choices(label, onPress) {
    const row = el("div", { class: "gpu-choices", role: "group", "aria-label": label });
    /** @type {(names: string[], ...pressed: (string | undefined)[]) => void} */
    const show = (names, ...pressed) => {
        if (names.join("\n") !== [...row.children].map((button) => button.textContent).join("\n"))
            row.replaceChildren(
                ...names.map((name) => el("button", { onclick: () => onPress(name) }, name)),
            );
        for (const [at, name] of names.entries())
            row.children[at].ariaPressed = String(pressed.includes(name));
    };
    return { element: row, show };
}

/**
 * @typedef {object} Panel
 * @property {string} id
 * @property {string} title
 * @property {HTMLElement} element
 * @property {HTMLElement} [tools] Goes beside the tabs.
 * @property {() => unknown} update Called while it is shown, whenever another event is selected.
 */

/**
 * @param {string} key Has the id of the one that is shown, unless that is the first.
 * @param {Panel[]} panels
 * @returns {HTMLElement[]} The bar of tabs, and the panels.
 */
export function tabbed(key, panels) {
    const tabs = panels.map(({ id, title }, at) =>
        el("button", { role: "tab", onclick: () => state.set({ [key]: at ? id : null }) }, title),
    );
    const update = () => {
        const current = panels.find(({ id }) => id === state.get(key)) ?? panels[0];
        for (const [at, panel] of panels.entries()) {
            tabs[at].ariaSelected = String(panel === current);
            panel.element.hidden = panel !== current;
            if (panel.tools) panel.tools.hidden = panel !== current;
        }
        current.update();
    };
    state.watch([key, "event"], update);
    queueMicrotask(update); // once they are in the document
    const bar = el(
        "div",
        { class: "toolbar gpu-tabs" },
        el("nav", { role: "tablist" }, ...tabs),
        ...panels.map(({ tools }) => tools),
    );
    return [bar, ...panels.map(({ element }) => element)];
}
