// Turns texels into an image for the screen. Only the tiles that a step changed are painted again.
import { TILE_SIDE } from "huddle/gpu/gpu_backend.js";
import { rawReader, Texels, valueOf, valueReader } from "huddle/gpu/gpu_texels.js";
import { el } from "huddle/core/dom.js";

/** @import { Channel, Picture, Surface } from "huddle/gpu/gpu_frame.js" */
/** @import { Reader } from "huddle/gpu/gpu_texels.js" */

/**
 * @typedef {object} Look
 * @property {string} letters The channels to show. One alone is grey.
 * @property {number[] | null} range The values of black and white, or null to fit them.
 * @property {number[]} highlight Red, green and blue, for pixels that differ.
 */

/**
 * @param {Channel} channel
 * @param {number[]} range
 * @returns {Reader} From 0 to 255, or beyond if it is out of range.
 */
function shader(channel, [low, high]) {
    const scale = 255 / (high - low || Number.MIN_VALUE);
    if (channel.bits > 16) {
        const value = valueReader(channel);
        return (bytes, at) => (value(bytes, at) - low) * scale;
    }
    const raw = rawReader(channel);
    const shades = new Uint8ClampedArray(2 ** channel.bits).map(
        (_, stored) => (valueOf(channel, stored) - low) * scale,
    );
    return (bytes, at) => shades[raw(bytes, at)];
}

/** @type {(a: Surface, b: Surface) => boolean} */
export const areComparable = (a, b) =>
    a.width === b.width &&
    a.height === b.height &&
    JSON.stringify(a.channels) === JSON.stringify(b.channels) &&
    a.texelSize === b.texelSize;

export class Painter {
    /** @type {Texels | undefined} What it is held against. */
    reference;
    range = [0, 1];
    #look = "";
    #fitted = "";
    /** @type {{channel: Channel, shade: Reader}[]} */
    #shaders = [];
    /** @type {number[][]} For each tile, its least and most values. */
    #extremes = [];
    /** @type {number[]} For each tile, its pixels that differ. */
    #differences = [];

    /** @param {Surface} surface */
    constructor(surface) {
        const { width, height } = surface;
        this.texels = new Texels(surface);
        this.image = new ImageData(width, height);
        this.canvas = el("canvas", { width, height });
    }

    get differences() {
        return this.#differences.reduce((sum, count) => sum + count, 0);
    }

    /**
     * @param {Picture} picture
     * @param {Picture | undefined} against Pixels that differ from it are highlighted.
     * @param {Look} look
     */
    async show(picture, against, { letters, range, highlight }) {
        const surface = against?.frame.about.surfaces[against.surface];
        if (surface !== this.reference?.surface) this.reference = surface && new Texels(surface);
        const [moved, others = []] = await Promise.all([
            this.texels.moveTo(picture),
            against && this.reference?.moveTo(against),
        ]);
        const channels = this.texels.surface.channels.filter(({ letter }) =>
            letters.includes(letter),
        );
        for (const tile of moved) delete this.#extremes[tile];
        if (this.#fitted !== letters) [this.#fitted, this.#extremes] = [letters, []];
        this.range = range ?? this.#fit(channels);
        const look = String([letters, this.range, against && highlight]);
        const isNew = look !== this.#look;
        if (isNew)
            this.#shaders = channels.map((channel) => ({
                channel,
                shade: shader(channel, this.range),
            }));
        this.#look = look;
        const tiles = isNew ? Array(this.texels.tileCount).keys() : new Set([...moved, ...others]);
        let [top, bottom] = [Infinity, 0];
        for (const tile of tiles) {
            const bounds = this.texels.boundsOf(tile);
            this.#paint(tile, bounds);
            this.#differences[tile] = this.reference
                ? this.#mark(tile, bounds, this.reference, highlight)
                : 0;
            [top, bottom] = [Math.min(top, bounds[1]), Math.max(bottom, bounds[1] + bounds[3])];
        }
        if (bottom)
            this.canvas
                .getContext("2d")
                ?.putImageData(this.image, 0, 0, 0, top, this.image.width, bottom - top);
    }

    /** @param {Channel[]} channels */
    #fit(channels) {
        const readers = channels.map(valueReader);
        const isDepth = channels[0]?.letter === "D";
        let [low, high] = [Infinity, -Infinity];
        for (let tile = 0; tile < this.texels.tileCount; tile++) {
            const [least, most] = (this.#extremes[tile] ??= this.#extremesOf(
                tile,
                readers,
                isDepth,
            ));
            [low, high] = [Math.min(low, least), Math.max(high, most)];
        }
        if (low < high) return [low, high];
        return isDepth || !Number.isFinite(low) || low === 0
            ? [0, 1]
            : [Math.min(low, 0), Math.max(low, 0)];
    }

    /**
     * Depths of 0 and 1 are those of a clear, and would leave no contrast for the rest.
     *
     * @param {number} tile
     * @param {Reader[]} readers
     * @param {boolean} isDepth
     */
    #extremesOf(tile, readers, isDepth) {
        const { view, tileSize, texelSize } = this.texels;
        const [, , width, height] = this.texels.boundsOf(tile);
        let [low, high] = [Infinity, -Infinity];
        for (const read of readers)
            for (let y = 0; y < height; y++) {
                let at = tile * tileSize + y * TILE_SIDE * texelSize;
                for (let x = 0; x < width; x++, at += texelSize) {
                    const value = read(view, at);
                    if (!Number.isFinite(value) || (isDepth && (value === 0 || value === 1)))
                        continue;
                    if (value < low) low = value;
                    if (value > high) high = value;
                }
            }
        return [low, high];
    }

    /**
     * @param {number} tile
     * @param {number[]} bounds
     */
    #paint(tile, [left, top, width, height]) {
        const { view, tileSize, texelSize } = this.texels;
        const { data } = this.image;
        const shadeOf = (/** @type {string} */ letter) =>
            this.#shaders.find(({ channel }) => channel.letter === letter)?.shade;
        const grey = this.#shaders.length === 1 ? this.#shaders[0].shade : undefined;
        const [red, green, blue, alpha] = grey ? [grey] : [..."RGBA"].map(shadeOf);
        for (let y = 0; y < height; y++) {
            let at = tile * tileSize + y * TILE_SIDE * texelSize;
            let to = 4 * ((top + y) * this.image.width + left);
            for (let x = 0; x < width; x++, at += texelSize, to += 4) {
                const first = (data[to] = red ? red(view, at) : 0);
                data[to + 1] = grey ? first : green ? green(view, at) : 0;
                data[to + 2] = grey ? first : blue ? blue(view, at) : 0;
                data[to + 3] = alpha ? alpha(view, at) : 255;
            }
        }
    }

    /**
     * Tints the pixels that differ and dims the rest.
     *
     * @param {number} tile
     * @param {number[]} bounds
     * @param {Texels} reference
     * @param {number[]} tint
     * @returns {number} How many differ.
     */
    #mark(tile, [left, top, width, height], { bytes: others }, tint) {
        const { bytes, tileSize, texelSize } = this.texels;
        const { data } = this.image;
        let count = 0;
        for (let y = 0; y < height; y++) {
            let at = tile * tileSize + y * TILE_SIDE * texelSize;
            let to = 4 * ((top + y) * this.image.width + left);
            for (let x = 0; x < width; x++, at += texelSize, to += 4) {
                let differs = 0;
                for (let i = at; i < at + texelSize; i++) differs |= bytes[i] ^ others[i];
                for (let i = 0; i < 3; i++)
                    data[to + i] = differs ? (data[to + i] + 3 * tint[i]) >> 2 : data[to + i] >> 1;
                if (!differs) continue;
                data[to + 3] = 255;
                count++;
            }
        }
        return count;
    }
}
