// The two maps. A 64 KiB window is a tile of four by four pages, and tiles read like text.
import { colour, rgbOf } from "huddle/widgets/canvas.js";

/** @import { Layout, Page, Spot } from "huddle/layout/layout_model.js" */

/** Between the maps, as in layout.css. */
const GUTTER = 32;
const LARGEST_TILE = 120;
const RAMP_STOPS = 5;
const SHADES = 64;

/** The theme's ramp, from first to last or from cold to hot. */
function shades() {
    const stops = Array.from({ length: RAMP_STOPS }, (_, i) => rgbOf(`ramp-${i}`));
    return Array.from({ length: SHADES }, (_, shade) => {
        const place = (shade / (SHADES - 1)) * (RAMP_STOPS - 1);
        const i = Math.min(Math.floor(place), RAMP_STOPS - 2);
        return `rgb(${stops[i].map((from, part) => Math.round(from + (stops[i + 1][part] - from) * (place - i)))})`;
    });
}

/** Where each page is drawn. Both sides have the same scale. */
export class Atlas {
    /**
     * @param {Layout} layout
     * @param {number} width
     * @param {number} height
     */
    constructor(layout, width, height) {
        this.layout = layout;
        const room = Math.max((width - GUTTER) / 2, 1);
        const windows = Math.ceil(Math.max(1, ...layout.sides.map((side) => side.pageCount)) / 16);
        let pitch = LARGEST_TILE;
        while (pitch > 1 && Math.floor(room / pitch) * Math.floor(height / pitch) < windows)
            pitch--;
        this.pitch = pitch;
        this.columns = Math.max(1, Math.floor(room / pitch));
        this.cell = (pitch - (pitch < 6 ? 0 : Math.ceil(pitch / 16))) / 4;
        this.lefts = [0, Math.round(room + GUTTER)];
    }

    /**
     * In pages, across and down.
     *
     * @param {number} page
     */
    #place(page) {
        const tile = page >> 4;
        return [
            (tile % this.columns) * 4 + (page & 3),
            Math.floor(tile / this.columns) * 4 + ((page >> 2) & 3),
        ];
    }

    /**
     * @param {number} side
     * @param {number} across
     * @param {number} down
     * @returns {Spot | null}
     */
    #spot(side, across, down) {
        const page =
            ((down >> 2) * this.columns + (across >> 2)) * 16 + (down & 3) * 4 + (across & 3);
        const isInside = across >= 0 && down >= 0 && across < this.columns * 4;
        return isInside && page < this.layout.sides[side].pageCount ? { side, page } : null;
    }

    /**
     * @param {Spot} spot
     * @returns {[number, number, number, number]}
     */
    box({ side, page }) {
        const [[x, width], [y, height]] = this.#place(page).map((place) => {
            const snap = (/** @type {number} */ cells) =>
                Math.round(((place >> 2) * this.pitch + cells * this.cell) * devicePixelRatio) /
                devicePixelRatio;
            const start = snap(place & 3);
            return [start, Math.max(snap((place & 3) + 1) - start - Number(this.cell >= 6), 0.5)];
        });
        return [this.lefts[side] + x, y, width, height];
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    spotAt(x, y) {
        const side = Number(x >= this.lefts[1]);
        const [across, down] = [x - this.lefts[side], y].map(
            (at) =>
                Math.floor(at / this.pitch) * 4 +
                Math.min(3, Math.floor((at % this.pitch) / this.cell)),
        );
        return this.#spot(side, across, down);
    }

    /**
     * @param {Spot} spot
     * @param {number[]} step Across and down.
     */
    beside(spot, [right, down]) {
        const [x, y] = this.#place(spot.page);
        return this.#spot(spot.side, x + right, y + down) ?? spot;
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Atlas} atlas
 * @param {(page: Page) => number | null} levelOf From 0 to 1; null to leave a page faint.
 */
export function drawMaps(context, atlas, levelOf) {
    const ramp = shades();
    const [untouched, mapped, faint] = ["page-untouched", "page-mapped", "neutral"].map(colour);
    atlas.layout.sides.forEach(({ touched, pageCount }, side) => {
        const windows = new Set([...touched.keys()].map((page) => page >> 4));
        for (let page = 0; page < pageCount; page++) {
            const found = touched.get(page);
            const level = found ? levelOf(found) : null;
            if (level !== null) context.fillStyle = ramp[Math.round(level * (SHADES - 1))];
            else context.fillStyle = found ? faint : windows.has(page >> 4) ? mapped : untouched;
            context.fillRect(...atlas.box({ side, page }));
        }
    });
}

/**
 * Rings a page, and joins it to where its functions are on the other side.
 *
 * @param {CanvasRenderingContext2D} context
 * @param {Atlas} atlas
 * @param {Spot} spot
 */
export function drawLinks(context, atlas, spot) {
    const others = atlas.layout.counterparts(spot).map((page) => ({ side: 1 - spot.side, page }));
    const boxes = [spot, ...others].map((each) => atlas.box(each));
    const [[x, y], ...ends] = boxes.map(([x, y, width, height]) => [x + width / 2, y + height / 2]);
    context.strokeStyle = colour("text");
    context.globalAlpha = 0.55;
    context.beginPath();
    for (const [toX, toY] of ends) {
        context.moveTo(x, y);
        context.bezierCurveTo((x + toX) / 2, y, (x + toX) / 2, toY, toX, toY);
    }
    context.stroke();
    context.globalAlpha = 1;
    for (const [ink, lineWidth] of /** @type {const} */ ([
        ["background", 3.5],
        ["text", 1.5],
    ])) {
        Object.assign(context, { strokeStyle: colour(ink), lineWidth });
        for (const [x, y, width, height] of boxes)
            context.strokeRect(x - 1.5, y - 1.5, width + 3, height + 3);
    }
}
