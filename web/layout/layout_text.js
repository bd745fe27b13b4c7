// What the layout view says in words: its headings, and the functions of one page.
import { el } from "huddle/core/dom.js";
import { formatBytes, formatCount } from "huddle/core/format.js";
import { PAGE, WINDOW } from "huddle/layout/layout_model.js";

/** @import { Layout, Module, Spot } from "huddle/layout/layout_model.js" */

const SIDE_NAMES = ["Before", "After"];

/**
 * @param {number} count
 * @param {string} noun
 */
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/**
 * @param {Module} module
 * @param {number} side
 */
function origin({ hasBinary, relinked, algorithm, isRejected }, side) {
    if (side && isRejected) return "as relinked for the test; the original is back";
    if (side)
        return relinked
            ? `as relinked, read from ${relinked}`
            : `a forecast of huddle order (${algorithm})`;
    return hasBinary
        ? "as recorded"
        : "as recorded; without that build, the map spans only what ran";
}

/**
 * @param {Layout} layout
 * @param {number} side
 */
export function heading({ module, sides, comparablePages }, side) {
    const { pages, windows } = sides[side].packed;
    // With functions left out, the sides are not of the same code.
    const hasChange = side > 0 && !module.leftOut && !module.isRejected && comparablePages > 0;
    const change = hasChange ? Math.round(100 * (pages / comparablePages - 1)) : 0;
    const lacksGlue = hasChange && comparablePages < module.before.pages;
    const leftOut = side ? module.leftOut : 0;
    return el(
        "div",
        { class: "layout-heading", role: "group", "aria-label": SIDE_NAMES[side] },
        el(
            "h2",
            {},
            SIDE_NAMES[side],
            " ",
            el(
                "span",
                {},
                origin(module, side),
                leftOut > 0 && `, less ${counted(leftOut, "function")} now gone`,
                lacksGlue && ", less the C runtime's start-up code",
            ),
        ),
        el(
            "p",
            {},
            el("b", {}, counted(pages, "page")),
            ` in ${counted(windows, "window")}, ${formatBytes(windows * WINDOW)}`,
            side > 0 && module.isRejected && el("mark", { class: "bad" }, "not kept"),
            Math.abs(change) > 0 &&
                el(
                    "mark",
                    { class: change < 0 ? "good" : "bad" },
                    `${Math.abs(change)}% ${change < 0 ? "fewer" : "more"} pages`,
                ),
        ),
    );
}

/** @param {Layout} layout */
export function overview({ module, count }) {
    const swatch = (/** @type {string} */ kind, /** @type {string} */ text) =>
        el("li", {}, el("i", { class: `swatch ${kind}` }), text);
    return [
        el(
            "h2",
            {},
            `${counted(count, "function")} ${module.isSampled ? "seen in samples" : "ran"}: ${formatBytes(module.bytes)} of code`,
        ),
        el(
            "p",
            {},
            `The floor, which no order can beat, is ${counted(module.floor.pages, "page")} in ${counted(module.floor.windows, "window")}.`,
        ),
        el(
            "ul",
            {},
            swatch("touched", "A 4 KiB page with code that ran"),
            swatch("mapped", "The rest of its 64 KiB window, which the kernel maps with it"),
            swatch("untouched", "A window that was never needed"),
        ),
        el(
            "p",
            {},
            "Point at a page, or use the arrow keys, to see its functions and where they went.",
        ),
    ];
}

/**
 * @param {Layout} layout
 * @param {Spot} spot
 */
export function pageDetails(layout, spot) {
    const { names, firsts, heat } = layout.module;
    const pieces = layout.piecesAt(spot);
    const start = spot.page * PAGE;
    const used = pieces.reduce(
        (sum, { offset, size }) =>
            sum + Math.min(offset + size, start + PAGE) - Math.max(offset, start),
        0,
    );
    const what = pieces.length
        ? `${counted(pieces.length, "function")} ran, in ${Math.round((100 * used) / PAGE)}% of it`
        : "nothing ran in it";
    const titles = [
        "Function",
        "First call",
        ...(heat.length ? ["Heat"] : []),
        "Size",
        ...SIDE_NAMES,
    ];
    const rows = pieces.map((piece) => [
        names[piece.rank],
        firsts[piece.rank]?.toLocaleString("en-US") ?? "–",
        ...(heat.length ? [formatCount(Math.round(heat[piece.rank]))] : []),
        formatBytes(piece.size),
        ...layout.sides.map(({ byRank }, side) => {
            const there = side === spot.side ? piece : byRank[piece.rank][0];
            return there ? layout.address(side, there.offset) : "–";
        }),
    ]);
    const table = el(
        "table",
        {},
        el("thead", {}, el("tr", {}, ...titles.map((title) => el("th", {}, title)))),
        el(
            "tbody",
            {},
            ...rows.map((row) =>
                el("tr", {}, ...row.map((cell) => el("td", { title: cell }, cell))),
            ),
        ),
    );
    const title = el(
        "h2",
        {},
        `${SIDE_NAMES[spot.side]}, page at ${layout.address(spot.side, start)} `,
        el("span", {}, what),
    );
    return pieces.length ? [title, table] : [title];
}
