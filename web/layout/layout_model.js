// A module's pages before and after ordering. A function's rank is its place in the order of first
// calls, from 0.

/**
 * @typedef {object} PackedSide
 * @property {string} base The address of its first window.
 * @property {number} size
 * @property {number} pages That the functions which ran touch; and likewise:
 * @property {number} windows
 * @property {number[]} pieces For each of those functions: its rank, its offset and its size.
 */

/**
 * @typedef {object} Module
 * @property {string} name
 * @property {string} [problem] With one, it has nothing else.
 * @property {string} algorithm
 * @property {string | null} relinked The file that `after` was read from; null for a prediction.
 * @property {boolean} [isRejected] `optimize` put the original back in place of that file.
 * @property {number} leftOut Functions that `after` lacks, as they are gone.
 * @property {boolean} hasBinary
 * @property {boolean} isSampled
 * @property {number} bytes
 * @property {{pages: number, windows: number}} floor
 * @property {PackedSide} before
 * @property {PackedSide} after
 * @property {string[]} names By rank.
 * @property {string[]} symbols By rank: the linker's names.
 * @property {(number | null)[]} firsts By rank: the place of its first call among all modules'.
 * @property {number[]} heat By rank; empty without calls or samples.
 */

/** @typedef {{rank: number, offset: number, size: number}} Piece */
/** @typedef {{first: number, heat: number, pieces: Piece[]}} Page */
/** @typedef {{side: number, page: number}} Spot */

export const PAGE = 4096;
export const WINDOW = 16 * PAGE;
/** Beyond this, a map has less than a pixel for each window. */
export const MOST_BYTES = 2 ** 32;

/** @param {Piece} piece */
function pagesOf({ offset, size }) {
    const first = Math.floor(offset / PAGE);
    const length = size ? Math.ceil((offset + size) / PAGE) - first : 0;
    return Array.from({ length }, (_, i) => first + i);
}

/** @param {number[]} steps */
function runningTotals(steps) {
    let total = 0;
    return [0, ...steps.map((step) => (total += step))];
}

export class Side {
    /** @type {Map<number, Page>} Only those that were touched. */
    touched = new Map();

    /**
     * @param {Module} module
     * @param {PackedSide} packed
     */
    constructor(module, packed) {
        this.packed = packed;
        this.pageCount = Math.ceil(packed.size / PAGE);
        /** @type {Piece[][]} */
        this.byRank = module.names.map(() => []);
        for (let at = 0; at < packed.pieces.length; at += 3) {
            const [rank, offset, size] = packed.pieces.slice(at, at + 3);
            this.#add({ rank, offset, size }, module.heat[rank] ?? 0);
        }
        const firsts = module.names.map(() => 0);
        for (const page of this.touched.values()) firsts[page.first]++;
        /** The pages touched by the first so many functions. */
        this.curve = runningTotals(firsts);
    }

    /**
     * @param {Piece} piece
     * @param {number} heat
     */
    #add(piece, heat) {
        this.byRank[piece.rank].push(piece);
        const numbers = pagesOf(piece);
        for (const number of numbers) {
            const page = this.touched.get(number) ?? { first: piece.rank, heat: 0, pieces: [] };
            page.first = Math.min(page.first, piece.rank);
            page.heat += heat / numbers.length;
            page.pieces.push(piece);
            this.touched.set(number, page);
        }
    }
}

export class Layout {
    /** @param {Module} module */
    constructor(module) {
        this.module = module;
        this.count = module.names.length;
        this.sides = [new Side(module, module.before), new Side(module, module.after)];
        const [before, after] = this.sides;
        // A prediction moves code to the front, and the rest follows it.
        if (!module.relinked) after.pageCount = Math.max(after.pageCount, before.pageCount);
        /** The pages before, of only the code that `after` has too: it lacks start-up glue. */
        this.comparablePages = [...before.touched.values()].filter(({ pieces }) =>
            pieces.some(({ rank }) => after.byRank[rank].length),
        ).length;
        const sizes = before.byRank.map(([piece]) => piece.size);
        this.floor = runningTotals(sizes).map((bytes) => Math.ceil(bytes / PAGE));
        this.mostHeat = this.sides
            .flatMap((side) => [...side.touched.values()])
            .reduce((most, page) => Math.max(most, page.heat), 1);
    }

    /**
     * A prediction knows only offsets from the start of the ordered code.
     *
     * @param {number} side
     * @param {number} offset
     */
    address(side, offset) {
        const address = BigInt(this.sides[side].packed.base) + BigInt(offset);
        return `${side && !this.module.relinked ? "+" : ""}0x${address.toString(16)}`;
    }

    /**
     * The functions that ran in a page, by address.
     *
     * @param {Spot} spot
     */
    piecesAt({ side, page }) {
        const pieces = this.sides[side].touched.get(page)?.pieces ?? [];
        return [...pieces].sort((a, b) => a.offset - b.offset);
    }

    /**
     * The pages of the other side that have any of those.
     *
     * @param {Spot} spot
     */
    counterparts(spot) {
        const other = this.sides[1 - spot.side];
        return [
            ...new Set(
                this.piecesAt(spot).flatMap(({ rank }) => other.byRank[rank].flatMap(pagesOf)),
            ),
        ];
    }
}
