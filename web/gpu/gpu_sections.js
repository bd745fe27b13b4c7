// Lays a frame out in GPU time: its tree, its changes of state, and the threads behind it.
import { formatCount, formatTime } from "huddle/core/format.js";
import { barRow, heatRow } from "huddle/gpu/gpu_rows.js";

/** @import { Activity, GpuEvent, GpuFrame } from "huddle/gpu/gpu_frame.js" */
/** @import { Bar } from "huddle/gpu/gpu_rows.js" */
/** @import { Section } from "huddle/widgets/time_chart.js" */

/**
 * Work lies end to end, and a parent spans its children. One with no timed child, such as a pass
 * that could not be split, takes its own time.
 *
 * @param {GpuFrame} frame
 * @param {string} timing
 * @returns {Bar[]} By id.
 */
export function placeEvents({ events }, timing) {
    /** @type {Bar[]} */
    const bars = [];
    let time = 0;
    /** @param {GpuEvent} event */
    const place = (event) => {
        const hue = event.pipeline?.name ?? event.name;
        const bar = (bars[event.id] = {
            start: time,
            end: time,
            event,
            name: event.brief,
            hue,
        });
        const hasTime = (/** @type {GpuEvent} */ inner) => inner.metric(timing) !== null;
        event.children.forEach(place);
        if (!events.slice(event.id + 1, event.last + 1).some(hasTime))
            time += event.metric(timing) ?? 0;
        bar.end = time;
    };
    place(events[0]);
    return bars;
}

/**
 * @param {Bar[]} bars
 * @param {string} timing
 * @param {() => GpuEvent} selected
 * @returns {import("huddle/widgets/time_chart.js").Row[]}
 */
export function treeRows(bars, timing, selected) {
    /** @type {Bar[][]} The work comes last, whatever its depth. */
    const levels = [];
    for (const bar of bars)
        if (bar.event.parent && bar.event.children.length && bar.end > bar.start)
            (levels[bar.event.depth] ??= []).push(bar);
    levels.push(bars.filter(({ event }) => event.isWork));
    /** @param {Bar} bar */
    const describe = ({ event }) => {
        const time = event.metric(timing);
        const lines = [
            event.title,
            time === null ? "not timed" : formatTime(time),
            `Event ${event.id}, ${event.kind}`,
        ];
        return event.note ? [...lines, event.note] : lines;
    };
    const isSelected = (/** @type {Bar} */ { event }) =>
        event === selected() || event.other === selected();
    return levels.flatMap((level) => barRow(level, { describe, isSelected }));
}

/**
 * @param {GpuFrame} frame
 * @param {Bar[]} bars
 * @param {boolean} isOpen
 * @returns {Section[]}
 */
export function rollSections({ about: { causes } }, bars, isOpen) {
    const rolling = causes.reduce((mask, { rolls }, bit) => mask | (Number(rolls) << bit), 0);
    /** @param {GpuEvent[]} some */
    const describe = (some) => {
        const rolls = some.reduce((sum, event) => sum + (event.metric("rolls") ?? 0), 0);
        const counts = causes.map(
            (_, bit) => some.filter((event) => (event.causes >> bit) & 1).length,
        );
        return [
            some.length > 1
                ? `${formatCount(some.length)} events from event ${some[0].id}`
                : some[0].title,
            `Context rolls, estimated: ${formatCount(rolls)}`,
            ...causes.flatMap(({ name }, bit) =>
                !counts[bit] ? [] : some.length > 1 ? `${name}: ${counts[bit]}` : name,
            ),
        ];
    };
    const heatOf = (/** @type {GpuEvent} */ event) =>
        (event.causes & rolling).toString(2).replaceAll("0", "").length;
    const rolls = bars.filter(({ event }) => !event.children.length && event.metric("rolls"));

    /** @type {Section[]} */
    const sections = [
        {
            id: "rolls",
            title: "Context rolls (estimate)",
            isOpen,
            rows: [heatRow(rolls, heatOf, describe)],
        },
    ];
    for (const [bit, { name, rolls }] of isOpen ? causes.entries() : []) {
        const changed = bars.filter(({ event }) => (event.causes >> bit) & 1);
        const rows = [heatRow(changed, () => 1, describe)];
        if (changed.length)
            sections.push({
                id: `cause${bit}`,
                title: rolls ? name : `${name} (no roll)`,
                detail: formatCount(changed.length),
                indent: 1,
                rows,
            });
    }
    return sections;
}

/**
 * A section for each thread, with as many rows as keep its bars apart.
 *
 * @param {GpuFrame} frame
 * @param {(activity: Activity) => {start: number, end: number} | undefined} place
 * @param {() => GpuEvent} selected
 * @returns {Section[]}
 */
export function threadSections(frame, place, selected) {
    const bars = frame.about.activities.flatMap((activity) => {
        const { kind, what, first, count } = activity;
        const { start, end } = place(activity) ?? {};
        if (start === undefined || end === undefined) return [];
        const event = frame.events[count ? first : 0];
        return { start, end, event, name: `${kind} ${what}`, hue: kind, activity };
    });
    /** @type {Map<number, (typeof bars)[]>} */
    const threads = new Map();
    for (const bar of bars.sort((a, b) => a.start - b.start || b.end - a.end)) {
        const rows = threads.get(bar.activity.thread) ?? [];
        threads.set(bar.activity.thread, rows);
        if (!rows.find((row) => row[row.length - 1].end <= bar.start)?.push(bar)) rows.push([bar]);
    }
    /** @param {(typeof bars)[number]} bar */
    const describe = ({ name, activity: { start, end, first, count, thread } }) => {
        const events = count ? [`Events ${first} to ${first + count - 1}`] : [];
        return [name, `${formatTime(end - start)} on the CPU`, `Thread ${thread}`, ...events];
    };
    /** @param {(typeof bars)[number]} bar */
    const isSelected = ({ activity: { first, count } }) => {
        const { id, frame: own } = selected();
        return own === frame && id >= first && id < first + count;
    };
    return [...threads].map(([thread, rows]) => ({
        id: `thread${thread}`,
        title: frame.threadName(thread),
        detail: String(thread),
        rows: rows.map((row) => barRow(row, { describe, isSelected, isSparse: true })),
    }));
}
