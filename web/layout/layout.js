// The layout view: a module's pages before and after ordering.
import { ask } from "huddle/core/backend.js";
import { paintWith } from "huddle/widgets/canvas.js";
import { filterField } from "huddle/widgets/controls.js";
import { ARROWS, el, emptyView, isShortcutFor } from "huddle/core/dom.js";
import { countAt, drawCurves } from "huddle/layout/layout_curve.js";
import { Atlas, drawLinks, drawMaps } from "huddle/layout/layout_map.js";
import { Layout, MOST_BYTES } from "huddle/layout/layout_model.js";
import { caption, heading, overview, pageDetails } from "huddle/layout/layout_text.js";
import { functionMatcherFor } from "huddle/core/search.js";
import * as state from "huddle/core/state.js";

/** @import { Module, Page, Part, Spot } from "huddle/layout/layout_model.js" */
/** @import { Results } from "huddle/results/results_model.js" */

const KEYS = {
    module: "layout.module",
    colour: "layout.colour",
    filter: "layout.filter",
    page: "layout.page",
    upTo: "layout.upto",
};
const STEPS_OF_START_UP = 20;

/** @param {Spot | null} spot */
const select = (spot) => state.set({ [KEYS.page]: spot && [spot.side, spot.page, spot.part] });

/** One module's maps, curve and details. What the pointer is on goes before what is selected. */
class Picture {
    /** @type {Atlas | null} */
    #atlas = null;
    /** @type {Spot | null} */
    #pointedSpot = null;
    #pointedCount = 0;
    #details = el("div", {
        class: "layout-details",
        role: "region",
        "aria-label": "Page",
        "aria-live": "polite",
    });

    /** @param {Module} module */
    constructor(module) {
        const layout = (this.layout = new Layout(module));
        const [maps, links, curve] = [el("canvas"), this.#linksCanvas(), this.#curveCanvas()];
        const captions = layout.parts
            .slice(1)
            .map((part) =>
                el(
                    "div",
                    { class: "layout-captions" },
                    ...[0, 1].map((side) => caption(module, part, side)),
                ),
            );
        this.redrawMaps = paintWith(maps, (context, width, height) =>
            drawMaps(context, new Atlas(layout, width, height), this.#levels()),
        );
        this.redrawLinks = paintWith(links, (context, width, height) => {
            this.#atlas = new Atlas(layout, width, height);
            for (const [i, { top }] of this.#atlas.bands.slice(1).entries())
                captions[i].style.top = `${top}px`;
            if (this.spot) drawLinks(context, this.#atlas, this.spot);
        });
        this.redrawCurve = paintWith(curve, (context, width, height) =>
            drawCurves(context, width, height, layout, this.upTo),
        );
        const title = el(
            "h2",
            {},
            "Pages of code touched ",
            el("span", {}, `as functions ${module.isSampled ? "are first sampled" : "first run"}`),
        );
        this.element = el(
            "div",
            { class: "layout-picture" },
            heading(layout, 0),
            heading(layout, 1),
            el("div", { class: "layout-maps" }, maps, ...captions, links),
            el("div", { class: "layout-curve" }, title, curve),
            this.#details,
        );
    }

    get selected() {
        const numbers = state.getNumbers(KEYS.page, 3) ?? state.getNumbers(KEYS.page, 2) ?? [];
        const [side, page, part = 0] = numbers.map(Math.floor);
        const pageCount = this.layout.parts[part]?.sides[side]?.pageCount;
        return page >= 0 && page < pageCount ? { part, side, page } : null;
    }

    get spot() {
        return this.#pointedSpot ?? this.selected;
    }

    /** How many functions have run at the moment shown. */
    get upTo() {
        const wanted = this.#pointedCount || Math.floor(Number(state.get(KEYS.upTo)));
        return wanted > 0 ? Math.min(wanted, this.layout.count) : this.layout.count;
    }

    get showsHeat() {
        return state.get(KEYS.colour) === "heat" && this.layout.module.heat.length > 0;
    }

    #linksCanvas() {
        const spotOf = (/** @type {MouseEvent} */ event) =>
            this.#atlas?.spotAt(event.offsetX, event.offsetY) ?? null;
        const point = (/** @type {Spot | null} */ spot) => {
            this.#pointedSpot = spot;
            this.showSpot();
        };
        return el("canvas", {
            tabindex: 0,
            role: "application",
            "aria-label": "Maps of pages",
            onpointermove: (/** @type {MouseEvent} */ event) => point(spotOf(event)),
            onpointerleave: () => point(null),
            onclick: (/** @type {MouseEvent} */ event) => select(spotOf(event)),
        });
    }

    #curveCanvas() {
        const point = (/** @type {number} */ count) => {
            this.#pointedCount = count;
            this.redrawMaps();
            this.redrawCurve();
        };
        /** @type {HTMLCanvasElement} */
        const canvas = el("canvas", {
            role: "img",
            "aria-label": "Pages touched over start-up",
            onpointermove: (/** @type {MouseEvent} */ event) =>
                point(countAt(this.layout, event.offsetX, canvas.clientWidth)),
            onpointerleave: () => point(0),
            onclick: () => state.set({ [KEYS.upTo]: this.upTo }),
        });
        return canvas;
    }

    /**
     * Data passes by its own name, or by that of its first user.
     *
     * @returns {(part: Part, page: Page) => boolean}
     */
    #matches() {
        const { names, symbols } = this.layout.module;
        const passes = functionMatcherFor(state.get(KEYS.filter));
        const matches = names.map((name, rank) => passes(name, [symbols[rank]]));
        return (part, page) =>
            page.pieces.some(
                ({ rank }) => matches[part.users[rank]] || passes(part.names[rank], []),
            );
    }

    /** @returns {(part: Part, page: Page) => number | null} */
    #levels() {
        const { layout, upTo, showsHeat } = this;
        const matches = this.#matches();
        return (part, page) => {
            const lacksHeat = showsHeat && part !== layout.code;
            if (lacksHeat || page.first >= upTo || !matches(part, page)) return null;
            return showsHeat
                ? Math.log1p(page.heat) / Math.log1p(layout.mostHeat)
                : page.first / Math.max(layout.count - 1, 1);
        };
    }

    showSpot() {
        this.#details.replaceChildren(
            ...(this.spot ? pageDetails(this.layout, this.spot) : overview(this.layout)),
        );
        this.redrawLinks();
    }

    /**
     * The next touched page of a map that passes the filter, around and around.
     *
     * @param {Spot} from
     * @param {number} direction
     */
    #next(from, direction) {
        const matches = this.#matches();
        const pages = [...this.layout.sideAt(from).touched]
            .filter(([, each]) => matches(this.layout.parts[from.part], each))
            .map(([number]) => number)
            .sort((a, b) => direction * (a - b));
        return pages.length
            ? {
                  ...from,
                  page: pages.find((each) => direction * (each - from.page) > 0) ?? pages[0],
              }
            : null;
    }

    /**
     * The first such page in the next map below that has one, around and around.
     *
     * @param {Spot} from
     */
    #below({ part, side }) {
        const { parts } = this.layout;
        const firsts = parts.map((_, i) =>
            this.#next({ part: (part + 1 + i) % parts.length, side, page: -1 }, 1),
        );
        return firsts.find(Boolean) ?? null;
    }

    /**
     * @param {string} key
     * @returns {boolean} Whether it is one of this view's.
     */
    press(key) {
        const { spot, layout, upTo } = this;
        const step = ARROWS[key];
        const from = spot ?? { part: 0, side: 0, page: -1 };
        const stride = Math.ceil(layout.count / STEPS_OF_START_UP);
        if (step && spot) select(this.#atlas?.beside(spot, step) ?? spot);
        else if (step || key === "n" || key === "p") select(this.#next(from, key === "p" ? -1 : 1));
        else if (key === "d") select(this.#below(from));
        else if (key === "o")
            select({ ...from, side: 1 - from.side, page: layout.counterparts(from)[0] ?? 0 });
        else if (key === "c") state.set({ [KEYS.colour]: this.showsHeat ? null : "heat" });
        else if (key === "[") state.set({ [KEYS.upTo]: Math.max(1, upTo - stride) });
        else if (key === "]")
            state.set({ [KEYS.upTo]: upTo + stride < layout.count ? upTo + stride : null });
        else if (key === "Escape") state.set({ [KEYS.page]: null, [KEYS.upTo]: null });
        else return false;
        this.#pointedSpot = null;
        this.showSpot();
        return true;
    }
}

/** @param {Module} module */
function problemOf({ problem, before, after }) {
    if (problem) return problem;
    return Math.max(before.size, after.size) > MOST_BYTES
        ? "Its code is spread over more than 4 GiB, which is too much to draw."
        : null;
}

/** @param {Module[]} modules */
function makeToolbar(modules) {
    const chooser = el(
        "select",
        {
            "aria-label": "Module",
            onchange: () =>
                state.set({ [KEYS.module]: chooser.value, [KEYS.page]: null, [KEYS.upTo]: null }),
        },
        ...modules.map(({ name }) => el("option", { value: name }, name)),
    );
    const first = el(
        "button",
        { onclick: () => state.set({ [KEYS.colour]: null }) },
        "First touch",
    );
    const heat = el("button", { onclick: () => state.set({ [KEYS.colour]: "heat" }) }, "Heat");
    const filter = filterField(KEYS.filter, "Find functions or data");
    const legend = el("span", { class: "layout-legend faint" });
    /**
     * @param {Module} module
     * @param {boolean} showsHeat
     */
    const update = (module, showsHeat) => {
        chooser.value = module.name;
        first.setAttribute("aria-pressed", String(!showsHeat));
        heat.setAttribute("aria-pressed", String(showsHeat));
        heat.disabled = !module.heat?.length;
        heat.title = heat.disabled ? "Record with --mode calls or --mode samples" : "";
        legend.replaceChildren(
            showsHeat ? "cold" : "touched first",
            el("i"),
            showsHeat ? "hot" : "last",
        );
    };
    return {
        element: el("div", { class: "toolbar" }, chooser, first, heat, legend, filter),
        update,
    };
}

/**
 * @param {HTMLElement} root
 * @param {Module[]} modules
 */
function show(root, modules) {
    const toolbar = makeToolbar(modules);
    const holder = el("div", { class: "view" });
    /** @type {Map<Module, Picture>} */
    const pictures = new Map();
    /** @type {Picture | undefined} */
    let picture;
    const update = () => {
        const module = modules.find(({ name }) => name === state.get(KEYS.module)) ?? modules[0];
        const problem = problemOf(module);
        if (!problem && !pictures.has(module)) pictures.set(module, new Picture(module));
        picture = pictures.get(module);
        const element = picture?.element ?? emptyView(problem ?? "");
        if (holder.firstChild !== element) holder.replaceChildren(element);
        toolbar.update(module, picture?.showsHeat ?? false);
        picture?.redrawMaps();
        picture?.redrawCurve();
        picture?.showSpot();
    };
    state.watch([KEYS.module, KEYS.colour, KEYS.filter, KEYS.upTo], update);
    state.watch([KEYS.page], () => picture?.showSpot());
    addEventListener("keydown", (event) => {
        if (
            isShortcutFor(root, event) &&
            picture?.press(event.key.length > 1 ? event.key : event.key.toLowerCase())
        )
            event.preventDefault();
    });
    root.replaceChildren(toolbar.element, holder);
    update();
}

/** @type {import("huddle/core/app.js").View} */
export const layoutView = {
    id: "layout",
    title: "Layout",
    keys: [
        ["← → ↑ ↓", "Move from page to page"],
        ["N, P", "The next or previous page that is touched"],
        ["D", "Go on to the next kind of data, or back to the code"],
        ["O", "Follow what is in a page to the other side"],
        ["C", "Colour by first touch or by heat"],
        ["[ ]", "Go back or on in start-up"],
        ["Esc", "Select nothing"],
    ],
    async mount(root) {
        root.append(emptyView("Laying out the pages…"));
        const layout = /** @type {{modules: Module[], problem?: string} | null} */ (
            await ask("layout")
        );
        const isRejected = /** @type {Results | null} */ (await ask("results"))?.kept === false;
        for (const module of layout?.modules ?? [])
            module.isRejected = isRejected && Boolean(module.relinked);
        if (!layout)
            root.replaceChildren(
                emptyView("A layout needs to know which functions ran.", "huddle record -- ./app"),
            );
        else if (layout.problem) root.replaceChildren(emptyView(layout.problem));
        else
            show(
                root,
                layout.modules.sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0)),
            );
    },
};
