// Which lanes have events, and which of them lie inside which.

/** @import { Stretch } from "huddle/events/event_lanes.js" */
/** @import { Lane, Timeline } from "huddle/core/types.js" */

/** @param {Lane} lane */
const hasEvents = ({ kind }) => kind !== "plot" && kind !== "usage" && kind !== "allocations";

export class LaneTree {
    /** @type {Map<string, number>} */
    #zoneLanes = new Map();

    /** @param {Timeline} timeline */
    constructor(timeline) {
        this.timeline = timeline;
        this.lanes = timeline.lanes;
        for (const [number, { kind, owner, depth }] of this.lanes.entries())
            if (kind === "zones") this.#zoneLanes.set(`${owner},${depth}`, number);
    }

    /**
     * @param {number[] | null} range Null for the whole capture.
     * @returns {Stretch}
     */
    stretch(range) {
        const [from, to] = range ?? [0, this.timeline.duration + 1];
        return { from: Math.floor(Math.min(from, to)), to: Math.ceil(Math.max(from, to)) };
    }

    /** @param {number} number Any at all. */
    eventLane(number) {
        const lane = this.lanes[number];
        return lane && hasEvents(lane) ? lane : undefined;
    }

    /** @param {(lane: Lane) => boolean} isWanted */
    where(isWanted) {
        return this.lanes.flatMap((lane, number) =>
            lane.count && hasEvents(lane) && isWanted(lane) ? [number] : [],
        );
    }

    /** @param {number[]} numbers From the first of their events to the last. */
    extent(numbers) {
        const lanes = numbers.map((number) => this.lanes[number]);
        return {
            start: lanes.reduce((least, { start }) => Math.min(least, start), Infinity),
            end: lanes.reduce((most, { end }) => Math.max(most, end), 0),
        };
    }

    /** @param {number} process Its main frames come first. */
    frames(process) {
        const isNamed = (/** @type {number} */ lane) => Number(this.lanes[lane].name !== "");
        const lanes = this.where((lane) => lane.process === process && lane.kind === "frames");
        return lanes.sort((a, b) => isNamed(a) - isNamed(b));
    }

    /** @param {number} process All that can be right inside a frame of it. */
    outermost(process) {
        return this.where(
            (lane) =>
                lane.process === process &&
                lane.kind !== "frames" &&
                (lane.kind !== "zones" || lane.depth === 0),
        );
    }

    /** @param {number} number */
    below(number) {
        const { kind, owner, depth } = this.lanes[number];
        return kind === "zones" ? this.#zoneLanes.get(`${owner},${depth + 1}`) : undefined;
    }

    /**
     * @param {number} number
     * @returns {(lane: Lane) => boolean} Whether it is that one, or can be inside it.
     */
    reaches(number) {
        const own = this.lanes[number];
        return (lane) =>
            lane === own ||
            (own.kind === "frames"
                ? lane.process === own.process && lane.kind !== "frames"
                : own.kind === "zones" &&
                  lane.kind === "zones" &&
                  lane.owner === own.owner &&
                  lane.depth > own.depth);
    }

    /** @param {number} track */
    threadName(track) {
        const { name, thread } = this.timeline.tracks[track];
        return !thread ? name : name ? `${name} (${thread})` : `Thread ${thread}`;
    }
}
