// Asks the server, or a standalone page's own copy of its answers.
import { partitionPoint } from "huddle/core/search.js";

/** @import { LaneWindow, Piece, Timeline } from "huddle/core/types.js" */
/** @typedef {{pieces: number[], texts?: string[], isPartial?: boolean}} PackedLane */
/** @typedef {Record<string, number | number[]>} Query */

export const isStandalone = document.getElementById("answer-about") !== null;

/** @type {(route: string, parameters: Query) => Promise<Response>} */
async function request(route, parameters) {
    const query = Object.entries(parameters).map(([name, value]) => `${name}=${value}`);
    const response = await fetch(`api/${route}?${query.join("&")}`).catch(() => {
        throw new Error("The server has stopped. Run `huddle view` again.");
    });
    if (!response.ok) throw new Error(await response.text());
    return response;
}

/**
 * @param {string} route
 * @param {Query} [parameters]
 * @returns {Promise<unknown>}
 */
export async function ask(route, parameters = {}) {
    if (isStandalone)
        return JSON.parse(document.getElementById(`answer-${route}`)?.textContent ?? "null");
    return (await request(route, parameters)).json();
}

/** @type {(route: string, parameters: Query) => Promise<ArrayBuffer>} Only of the server. */
export const askBytes = async (route, parameters) =>
    (await request(route, parameters)).arrayBuffer();

/**
 * @param {Record<string, PackedLane>} packed
 * @returns {Map<number, LaneWindow>}
 */
function unpack(packed) {
    const lanes = new Map();
    for (const [lane, { pieces: numbers, texts, isPartial }] of Object.entries(packed)) {
        /** @type {Piece[]} */
        const pieces = [];
        for (let at = 0; at < numbers.length; at += 6) {
            const [start, end, count, value, low, high] = numbers.slice(at, at + 6);
            pieces.push({ start, end, count, value, low, high, text: texts?.[at / 6] });
        }
        lanes.set(Number(lane), { pieces, isPartial: isPartial ?? false });
    }
    return lanes;
}

/** @type {Promise<{step: number, lanes: Map<number, LaneWindow>}> | undefined} */
let embedded;

/** All the lanes of a standalone page. What is shorter than `step` has been joined. */
export function embeddedLanes() {
    embedded ??= ask("embedded-lanes").then((answer) => {
        const packed = /** @type {{step: number, lanes: Record<string, PackedLane>} | null} */ (
            answer
        );
        return { step: packed?.step ?? 0, lanes: unpack(packed?.lanes ?? {}) };
    });
    return embedded;
}

/**
 * @param {LaneWindow} whole
 * @param {string} kind
 * @param {number} from
 * @param {number} to
 * @returns {LaneWindow}
 */
function slice({ pieces, isPartial }, kind, from, to) {
    if (kind === "allocations")
        return {
            pieces: pieces.filter((block) => block.start <= to && block.end >= from),
            isPartial,
        };
    const margin = kind === "plot" || kind === "usage" ? 1 : 0;
    const first = partitionPoint(pieces, (piece) => piece.end < from);
    const last = partitionPoint(pieces, (piece) => piece.start <= to);
    return { pieces: pieces.slice(Math.max(first - margin, 0), last + margin), isPartial };
}

/**
 * The pieces of some lanes between two times. Items shorter than `step` come joined; a standalone
 * page gives what it has, which can be finer or coarser.
 *
 * @param {Timeline} timeline
 * @param {number[]} lanes
 * @param {number} from
 * @param {number} to
 * @param {number} step
 * @returns {Promise<Map<number, LaneWindow>>}
 */
export async function askWindow(timeline, lanes, from, to, step) {
    if (!lanes.length) return new Map();
    if (!isStandalone) {
        const parameters = {
            lanes,
            from: Math.floor(from),
            to: Math.ceil(to),
            step: Math.floor(step),
        };
        return unpack(/** @type {Record<string, PackedLane>} */ (await ask("window", parameters)));
    }
    const all = (await embeddedLanes()).lanes;
    const none = { pieces: [], isPartial: false };
    return new Map(
        lanes.map((lane) => [
            lane,
            slice(all.get(lane) ?? none, timeline.lanes[lane].kind, from, to),
        ]),
    );
}
