// Canvases that follow their size, the screen's density and the theme.
import * as state from "huddle/core/state.js";

/** How many of `--series-N` the theme has. Colour-blind users can tell them apart. */
const SERIES = 8;
/** @type {Map<string, string>} */
const colours = new Map();
/** @type {(() => void)[]} */
const redraws = [];

/** @param {string} name A variable of theme.css, without its dashes. */
export function colour(name) {
    let value = colours.get(name);
    if (value === undefined) {
        value = getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
        colours.set(name, value);
    }
    return value;
}

/** @param {string} name Of a colour that theme.css gives as #rrggbb. */
export const rgbOf = (name) => [1, 3, 5].map((at) => parseInt(colour(name).slice(at, at + 2), 16));

/**
 * The same for a name in every view and every capture. `--on-series` can be read on all of them.
 *
 * @param {string} name
 */
export function colourOfName(name) {
    let hash = 0;
    for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
    return colour(`series-${((hash ^ (hash >>> 15)) >>> 0) % SERIES}`);
}

/**
 * Has `draw` paint the canvas, in CSS pixels, whenever it needs to. Its size comes from CSS.
 *
 * @param {HTMLCanvasElement} canvas
 * @param {(context: CanvasRenderingContext2D, width: number, height: number) => void} draw
 * @returns {() => void} Asks for another painting, before the next frame.
 */
export function paintWith(canvas, draw) {
    let isWanted = false;
    const paint = () => {
        isWanted = false;
        const { clientWidth: width, clientHeight: height } = canvas;
        const context = canvas.getContext("2d");
        if (!context || !width || !height) return;
        canvas.width = Math.round(width * devicePixelRatio);
        canvas.height = Math.round(height * devicePixelRatio);
        context.scale(devicePixelRatio, devicePixelRatio);
        context.font = `12px ${colour("font")}`;
        context.textBaseline = "middle";
        draw(context, width, height);
    };
    const redraw = () => {
        if (!isWanted) requestAnimationFrame(paint);
        isWanted = true;
    };
    new ResizeObserver(paint).observe(canvas);
    redraws.push(redraw);
    return redraw;
}

/**
 * Writes as much of a text as fits, or nothing if that would be too little to read.
 *
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {number} room
 */
export function fillFittedText(context, text, x, y, room) {
    if (room < 18) return;
    let shown = text.slice(0, room / 4);
    for (let length = shown.length; length > 0;) {
        shown = length < text.length ? `${text.slice(0, length)}…` : text;
        const width = context.measureText(shown).width;
        if (width <= room) return context.fillText(shown, x, y);
        length = Math.min(length - 1, Math.floor((length * room) / width));
    }
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme() {
    document.documentElement.dataset.theme = state.get(
        "theme",
        prefersDark.matches ? "dark" : "light",
    );
    colours.clear();
    for (const redraw of redraws) redraw();
}

export function toggleTheme() {
    state.set({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });
}

state.watch(["theme"], applyTheme);
prefersDark.addEventListener("change", applyTheme);
applyTheme();
