// An image that is zoomed and moved, with one pixel picked. `zoom` and `pixel` of the state hold both.
import { colour, paintWith } from "huddle/widgets/canvas.js";
import { ARROWS, el } from "huddle/core/dom.js";
import * as state from "huddle/core/state.js";
import { clamp } from "huddle/widgets/time_axis.js";
import { listenForDrags, wheelFactor } from "huddle/widgets/time_gestures.js";

const MOST_SCALE = 128;
const GRID_SCALE = 16; // from which pixels get borders
const SQUARE = 8; // of the pattern behind what is transparent

export class ImageCanvas {
    element = el("canvas", {
        class: "gpu-canvas",
        tabindex: 0,
        role: "application",
        "aria-label": "Picture",
    });
    /** @type {HTMLCanvasElement | null} */
    #image = null;
    /** @type {MouseEvent | null} */
    #pointer = null;
    #redraw = paintWith(this.element, (...canvas) => this.#draw(...canvas));
    #onChange;

    /** @param {() => void} onChange Of the scale, or of the pixel under the mouse. */
    constructor(onChange) {
        this.#onChange = onChange;
        state.watch(["zoom", "pixel", "flip"], this.#redraw);
        this.#listen();
    }

    /** @param {HTMLCanvasElement | null} image */
    show(image) {
        this.#image = image;
        this.#redraw();
    }

    /** The scale, and the point of the image that is in the middle. */
    get sight() {
        const { width, height } = this.#image ?? { width: 1, height: 1 };
        const { clientWidth, clientHeight } = this.element;
        const whole = Math.max(
            Math.min((clientWidth - 8) / width, (clientHeight - 8) / height),
            1e-3,
        );
        const [scale, x, y] = state.getNumbers("zoom", 3) ?? [
            Math.floor(whole) || whole,
            width / 2,
            height / 2,
        ];
        return [
            clamp(scale, Math.min(whole, 1) / 2, Math.max(MOST_SCALE, whole)),
            clamp(x, 0, width),
            clamp(y, 0, height),
        ];
    }

    set sight(sight) {
        state.set({ zoom: sight.map((value) => Number(value.toFixed(4))) });
    }

    get hovered() {
        return this.#pointer && this.#inside(this.#pointAt(this.#pointer));
    }

    get picked() {
        return this.#inside(state.getNumbers("pixel", 2) ?? [-1, -1]);
    }

    get #down() {
        return state.get("flip") ? -1 : 1;
    }

    /** @param {number[]} point */
    #inside([x, y]) {
        const { width = 0, height = 0 } = this.#image ?? {};
        return x >= 0 && y >= 0 && x < width && y < height ? [Math.floor(x), Math.floor(y)] : null;
    }

    /** The scale, and where the image's corner is. That is on a whole pixel, so 100% is sharp. */
    get #placing() {
        const [scale, x, y] = this.sight;
        const { clientWidth: width, clientHeight: height } = this.element;
        return [scale, Math.round(width / 2 - x * scale), Math.round(height / 2 - y * scale)];
    }

    /** @param {MouseEvent} event Stands for the middle of its pixel of the screen. */
    #pointAt({ clientX, clientY }) {
        const [scale, left, top] = this.#placing;
        const box = this.element.getBoundingClientRect();
        const x = Math.floor(clientX) + 0.5 - Math.round(box.left);
        const y = Math.floor(clientY) + 0.5 - Math.round(box.top);
        return [
            (x - left) / scale,
            ((this.#down > 0 ? y : this.element.clientHeight - y) - top) / scale,
        ];
    }

    /**
     * @param {number} factor
     * @param {number[]} [about] The point that stays in its place.
     */
    zoom(factor, about = this.picked?.map((place) => place + 0.5)) {
        const [scale, ...middle] = this.sight;
        const next = Math.min(scale * factor, Math.max(scale, MOST_SCALE));
        const moved = middle.map((place, i) =>
            about ? about[i] + ((place - about[i]) * scale) / next : place,
        );
        this.sight = [next, ...moved];
    }

    /** @param {KeyboardEvent} event */
    #onKey(event) {
        if (!(event.key in ARROWS) || !this.#image) return;
        event.preventDefault();
        const [across, down] = ARROWS[event.key].map((step) => (event.shiftKey ? 16 * step : step));
        const [scale, ...middle] = this.sight;
        const from = this.picked ?? middle.map(Math.floor);
        const x = clamp(from[0] + across, 0, this.#image.width - 1);
        const y = clamp(from[1] + down * this.#down, 0, this.#image.height - 1);
        this.#pointer = null; // so that the value shown is this pixel's
        state.set({ pixel: [x, y] });
        const { clientWidth, clientHeight } = this.element;
        if (
            2 * scale * Math.abs(x + 0.5 - middle[0]) > clientWidth ||
            2 * scale * Math.abs(y + 0.5 - middle[1]) > clientHeight
        )
            this.sight = [scale, x + 0.5, y + 0.5];
    }

    #listen() {
        const { element } = this;
        const hover = (/** @type {MouseEvent | null} */ pointer) => {
            this.#pointer = pointer;
            this.#onChange();
        };
        const onWheel = (/** @type {WheelEvent} */ event) => {
            event.preventDefault();
            this.zoom(1 / wheelFactor(event), this.#pointAt(event));
        };
        element.addEventListener("wheel", onWheel, { passive: false });
        element.addEventListener("keydown", (event) => this.#onKey(event));
        element.addEventListener("pointerleave", () => hover(null));
        element.addEventListener("pointermove", hover);
        listenForDrags(
            element,
            (from) => {
                const [scale, x, y] = this.sight;
                return (to) => {
                    const [across, down] = [to.x - from.x, this.#down * (to.y - from.y)];
                    this.sight = [scale, x - across / scale, y - down / scale];
                };
            },
            (event) => state.set({ pixel: this.#inside(this.#pointAt(event)) }),
        );
    }

    /**
     * @param {CanvasRenderingContext2D} context
     * @param {number} width
     * @param {number} height
     */
    #draw(context, width, height) {
        const image = this.#image;
        if (!image) return;
        const [scale, left, top] = this.#placing;
        if (this.#down < 0) context.transform(1, 0, 0, -1, 0, height);
        context.rect(left, top, image.width * scale, image.height * scale);
        context.strokeStyle = colour("line");
        context.lineWidth = 2;
        context.stroke();
        context.save();
        context.clip();
        context.fillStyle = colour("neutral");
        for (let row = 0; row * SQUARE < height; row++)
            for (let at = (row % 2) * SQUARE; at < width; at += 2 * SQUARE)
                context.fillRect(at, row * SQUARE, SQUARE, SQUARE);
        context.imageSmoothingEnabled = scale < 1;
        context.drawImage(image, left, top, image.width * scale, image.height * scale);
        if (scale >= GRID_SCALE) {
            context.globalAlpha = 0.25;
            for (let at = left % scale; at < width; at += scale)
                context.fillRect(Math.round(at), 0, 1, height);
            for (let at = top % scale; at < height; at += scale)
                context.fillRect(0, Math.round(at), width, 1);
        }
        context.restore();
        if (this.picked) {
            const side = Math.max(scale, 7) + 3;
            const [across, down] = this.picked.map((place) => (place + 0.5) * scale - side / 2);
            for (const [name, thickness] of Object.entries({ background: 4, text: 2 })) {
                context.strokeStyle = colour(name);
                context.lineWidth = thickness;
                context.strokeRect(left + across, top + down, side, side);
            }
        }
        this.#onChange();
    }
}
