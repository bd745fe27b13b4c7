// The menu of a right click.
import { el } from "huddle/core/dom.js";

/** @typedef {[string, () => unknown]} MenuItem */

/**
 * @param {MenuItem[]} items
 * @param {number} x
 * @param {number} y
 */
export function showMenu(items, x, y) {
    const buttons = items.map(([text, action]) =>
        el("button", { role: "menuitem", onclick: action }, text),
    );
    // The browser's own way of dismissing it would take the end of the right click for one outside.
    const menu = el(
        "div",
        { class: "menu", role: "menu", popover: "manual", tabindex: -1 },
        ...buttons,
    );
    const close = () => menu.hidePopover();
    menu.addEventListener("click", close);
    menu.addEventListener("toggle", () => menu.matches(":popover-open") || menu.remove());
    menu.addEventListener("focusout", ({ relatedTarget }) => {
        if (!(relatedTarget instanceof Node && menu.contains(relatedTarget))) queueMicrotask(close);
    });
    menu.addEventListener("keydown", (event) => {
        const at = buttons.findIndex((button) => button === event.target);
        if (event.key === "ArrowDown") buttons[(at + 1) % buttons.length].focus();
        else if (event.key === "ArrowUp") buttons.at(at - 1)?.focus();
        else if (event.key === "Escape") close();
        else return;
        event.preventDefault();
    });
    document.body.append(menu);
    menu.showPopover();
    menu.style.left = `${Math.min(x, innerWidth - menu.offsetWidth)}px`;
    menu.style.top = `${Math.min(y, innerHeight - menu.offsetHeight)}px`;
    buttons[0].focus();
}
