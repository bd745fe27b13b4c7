// The two timelines under a frame's events: one in GPU time, and one in the time of the CPU's threads.
import { el } from "huddle/core/dom.js";
import { formatTime } from "huddle/core/format.js";
import { choices } from "huddle/widgets/controls.js";
import { eventOf } from "huddle/gpu/gpu_rows.js";
import { placeEvents, rollSections, threadSections, treeRows } from "huddle/gpu/gpu_sections.js";
import { Folds } from "huddle/widgets/section_labels.js";
import * as state from "huddle/core/state.js";
import { TimeAxis } from "huddle/widgets/time_axis.js";
import { NO_LANES, TimeChart } from "huddle/widgets/time_chart.js";
import { timelineSections } from "huddle/timeline/timeline_sections.js";

/** @import { App } from "huddle/core/app.js" */
/** @import { Activity, GpuEvent, GpuFrames } from "huddle/gpu/gpu_frame.js" */
/** @import { Bar } from "huddle/gpu/gpu_rows.js" */
/** @import { MenuItem } from "huddle/widgets/menu.js" */
/** @import { Interval } from "huddle/widgets/time_axis.js" */
/** @import { Hit } from "huddle/widgets/time_chart.js" */

class Chart {
    /** The selected event that the axis has dealt with. */
    #followed;

    /**
     * @param {string} id
     * @param {string} title
     * @param {GpuFrames} frames
     * @param {(event: GpuEvent) => Interval | undefined} intervalOf
     */
    constructor(id, title, frames, intervalOf) {
        this.id = id;
        this.title = title;
        this.frames = frames;
        this.#followed = frames.selected;
        this.intervalOf = intervalOf;
        this.folds = new Folds(`${id}Closed`);
        this.axis = new TimeAxis({ time: `${id}Time`, range: `${id}Range`, cursor: `${id}Cursor` });
        this.chart = new TimeChart(this.axis, {
            label: title,
            onToggle: ({ id }) => this.folds.toggle(id),
            onClick: (hit) => this.#onClick(hit),
            menuFor: (hit) => this.#menuFor(hit),
        });
        this.element = this.chart.element;
        this.tools = el(
            "div",
            { class: "gpu-choices" },
            el("button", { title: "0", onclick: () => this.axis.showAll() }, "Show all"),
        );
    }

    /** @param {GpuEvent | undefined} event */
    focus(event) {
        const interval = event && this.intervalOf(event);
        if (event) state.set({ event: event.key });
        if (interval) this.axis.focus(interval);
    }

    /** The axis follows the selection only once it has been zoomed, and not after a click in it. */
    update() {
        const { selected } = this.frames;
        const interval = this.intervalOf(selected);
        const { span, duration, from, to } = this.axis;
        if (
            interval &&
            span < duration &&
            selected !== this.#followed &&
            (interval.end < from || interval.start > to)
        ) {
            const middle = (interval.start + interval.end) / 2;
            this.axis.show(middle - span / 2, middle + span / 2);
        }
        this.#followed = selected;
        this.chart.redraw();
    }

    /** @param {Hit | null} hit */
    #onClick(hit) {
        const key = eventOf(hit);
        if (key === null) return;
        this.#followed = this.frames.find(key);
        state.set({ event: this.#followed.key });
    }

    /**
     * @param {Hit} hit
     * @returns {MenuItem[]}
     */
    #menuFor(hit) {
        const [key, { piece }] = [eventOf(hit), hit];
        const { parent } = key === null ? {} : this.frames.find(key);
        /** @type {MenuItem[]} */
        const items = [];
        if (piece)
            items.push(["Focus on this event", () => (this.#onClick(hit), this.axis.focus(piece))]);
        if (parent) items.push(["Focus on its parent", () => this.focus(parent)]);
        return items;
    }
}

/** @param {GpuFrames} frames */
export function gpuChart(frames) {
    const { now, old } = frames;
    const selected = () => frames.selected;
    /** @type {Bar[][]} By side. */
    let bars = [];
    const chart = new Chart("gpu", "GPU time", frames, ({ frame, id }) => bars[frame.side][id]);
    const timings = choices("Widths", (widths) => state.set({ widths, gpuTime: null }));
    chart.tools.prepend(timings.element);
    chart.tools.append(
        el(
            "span",
            { class: "gpu-legend faint", title: "In the heat map, against the most in sight" },
            "State changes: few",
            el("i"),
            "many",
        ),
    );
    /** @param {Activity} activity */
    const spanOf = ({ first, count }) =>
        count ? { start: bars[0][first].start, end: bars[0][first + count - 1].end } : undefined;
    const show = () => {
        const timing = state.get("widths") === "pipelined" ? "pipelined" : "isolated";
        const isOpen = chart.folds.read();
        timings.show(["isolated", "pipelined"], timing);
        bars = [now, old].flatMap((frame) => (frame ? [placeEvents(frame, timing)] : []));
        const trees = bars.map((placed, side) => {
            const id = side ? "old" : "events";
            const rows = treeRows(placed, timing, selected).slice(isOpen(id) ? 0 : -1);
            return {
                id,
                title: side ? "Old events" : "Events",
                detail: formatTime(placed[0].end),
                isOpen: isOpen(id),
                rows,
            };
        });
        const duration = Math.max(...bars.map(([frame]) => frame.end));
        chart.chart.show({ ...NO_LANES, duration }, [
            ...trees,
            ...rollSections(now, bars[0], isOpen("rolls")),
            ...threadSections(now, spanOf, selected),
        ]);
    };
    state.watch(["widths", chart.folds.key], show);
    show();
    return chart;
}

/**
 * Each thread's work for the frame goes under its zones.
 *
 * @param {GpuFrames} frames
 * @param {App} app
 */
export function cpuChart(frames, app) {
    const { activities } = frames.now.about;
    const selected = () => frames.selected;
    /** @param {GpuEvent} event From when it was recorded to when it was submitted. */
    const intervalOf = ({ id, last, frame }) => {
        const own = frame.side
            ? []
            : activities.filter(({ first, count }) => first <= last && id < first + count);
        const start = own.reduce((least, { start }) => Math.min(least, start), Infinity);
        return own.length
            ? { start, end: own.reduce((most, { end }) => Math.max(most, end), 0) }
            : undefined;
    };
    const chart = new Chart("cpu", "CPU threads", frames, intervalOf);
    const show = () => {
        const timeline = app.timeline ?? NO_LANES;
        const sections = timelineSections(timeline, chart.folds.read(), () => true);
        for (const section of threadSections(frames.now, (activity) => activity, selected)) {
            const zones = sections.find(
                ({ id, detail }) => /^t\d/.test(id) && detail === section.detail,
            );
            if (zones) zones.rows = [...zones.rows, ...section.rows];
            else sections.push(section);
        }
        const last = activities.reduce((most, { end }) => Math.max(most, end), 0);
        const duration = Math.max(timeline.duration, 1.25 * last); // with room for its name
        chart.chart.show({ ...timeline, duration }, sections);
    };
    state.watch([chart.folds.key], show);
    app.onTimeline(show);
    show();
    return chart;
}
