// Zones as if they were functions: all of one name are one, and time in a zone that is inside its
// namesake counts once. Spans are left out, as they lie over other zones.

/** @import { PackedGraph, PackedLink } from "huddle/functions/call_graph.js" */
/** @import { Timeline } from "huddle/core/types.js" */

/** Where each side's metrics are, in a packed function and in a packed link. */
const NEW = /** @type {const} */ ({ metrics: 4, own: 2, total: 3 });
const OLD = /** @type {const} */ ({ metrics: 5, own: 4, total: 5 });

/**
 * The place of a key's item in a list, to which a new one is added.
 *
 * @template Item
 * @param {Item[]} items
 * @returns {(key: string, blank: Item) => number}
 */
function placesIn(items) {
    /** @type {Map<string, number>} */
    const places = new Map();
    return (key, blank) => {
        const place = places.get(key) ?? items.push(blank) - 1;
        places.set(key, place);
        return place;
    };
}

class ZoneGraph {
    /** @type {PackedGraph["functions"]} */
    functions = [];
    /** @type {PackedLink[]} */
    pairs = [];
    /** @type {PackedLink[]} */
    frames = [];
    #functionAt = placesIn(this.functions);
    #pairAt = placesIn(this.pairs);
    #frameAt = placesIn(this.frames);

    /**
     * @param {number} frame
     * @param {(frame: PackedLink) => boolean} test
     */
    #isInside(frame, test) {
        while (frame >= 0 && !test(this.frames[frame])) frame = this.frames[frame][0];
        return frame >= 0;
    }

    /**
     * Gives its frame.
     *
     * @param {Timeline["zones"][number]} zone
     * @param {number} above Its parent's frame, or -1.
     * @param {typeof NEW | typeof OLD} side
     */
    #addZone({ name: own, kind, count, total, self }, above, side) {
        const name = kind === "wait" ? `${own} (wait)` : own;
        const { functions, pairs, frames } = this;
        const id = this.#functionAt(name, [name || "(no name)", "", 0, "", null, null]);
        const metrics = (functions[id][side.metrics] ??= [0, 0, 0]);
        metrics[0] += self;
        metrics[1] += this.#isInside(above, ([, to]) => to === id) ? 0 : total;
        metrics[2] += count;
        const frame = this.#frameAt(`${above} ${id}`, [above, id, 0, 0, 0, 0]);
        frames[frame][side.own] += self;
        frames[frame][side.total] += total;
        if (above < 0) return frame;
        const caller = frames[above][1];
        const pair = pairs[this.#pairAt(`${caller} ${id}`, [caller, id, 0, 0, 0, 0])];
        pair[side.own] += count;
        if (!this.#isInside(above, ([from, to]) => to === id && frames[from]?.[1] === caller))
            pair[side.total] += total;
        return frame;
    }

    /**
     * Gives the time in all of them.
     *
     * @param {Timeline["zones"]} zones
     * @param {typeof NEW | typeof OLD} side
     */
    add(zones, side) {
        const frameOfZone = new Map([[0, -1]]);
        for (const [index, zone] of zones.entries()) {
            const above = frameOfZone.get(zone.parent);
            if (index > 0 && zone.kind !== "span" && above !== undefined)
                frameOfZone.set(index, this.#addZone(zone, above, side));
        }
        return this.frames.reduce((sum, frame) => sum + (frame[0] < 0 ? frame[side.total] : 0), 0);
    }
}

/**
 * @param {Timeline["zones"]} zones
 * @param {Timeline["zones"]} oldZones
 * @returns {PackedGraph}
 */
export function packZones(zones, oldZones) {
    const graph = new ZoneGraph();
    return {
        unit: "ns",
        parts: 0,
        total: graph.add(zones, NEW),
        oldTotal: graph.add(oldZones, OLD),
        leftOut: { functions: 0, pairs: 0, frames: 0 },
        functions: graph.functions,
        pairs: graph.pairs.toSorted((a, b) => b[NEW.total] - a[NEW.total]),
        frames: graph.frames,
        rests: [],
    };
}
