// The columns of a GPU frame's events, and what each means.
import { formatCount, formatShare, formatTime } from "huddle/core/format.js";
import { formatChange } from "huddle/functions/function_columns.js";

/** @import { GpuEvent, GpuFrames } from "huddle/gpu/gpu_frame.js" */
/** @typedef {import("huddle/widgets/grid.js").Column<GpuEvent>} Column */

/** @param {number} value */
const plainNumber = (value) =>
    Math.abs(value) < 100 ? String(Number(value.toPrecision(3))) : formatCount(Math.round(value));

/** @type {(id: string, title: string, meaning: string, rest?: Partial<Column>) => Column} */
const metric = (id, title, meaning, rest) => ({
    id,
    title,
    meaning,
    width: 68,
    value: (event) => event.metric(id),
    format: formatCount,
    ...rest,
});

/** @type {(id: string, title: string, meaning: string) => Column} */
const time = (id, title, meaning) => metric(id, title, meaning, { format: formatTime, unit: "ns" });

/** @param {GpuEvent} frame It has only its children's time if a submit ran only once. */
const timeOfFrame = (frame) => frame.metric("isolated") ?? frame.metric("children");

/** @type {Column[]} */
const TIMES = [
    {
        ...time(
            "isolated",
            "Isolated",
            "The median time with the GPU idle before and after. A parent is one run of its children.",
        ),
        share: (event) =>
            Math.min(
                (event.metric("isolated") ?? 0) / (timeOfFrame(event.frame.events[0]) || 1),
                1,
            ),
    },
    time(
        "children",
        "Children",
        "The sum of its children's isolated times. What exceeds its own is gained by overlap.",
    ),
    time(
        "pipelined",
        "Pipelined",
        "From the end of the work before it to its own end, with no idling. Overlapped work can read zero.",
    ),
    metric("spread", "Spread", "The interquartile range of the isolated runs, over their median.", {
        format: formatShare,
    }),
    time("least", "Fastest", "The shortest of the isolated runs."),
    time("most", "Slowest", "The longest of the isolated runs."),
    metric("draws", "Draws", "How many draws it holds."),
    metric(
        "rolls",
        "Rolls",
        "An estimate of context rolls: draws before which shaders, targets or fixed-function state changed.",
    ),
    metric("again", "Set again", "Pieces of state that were set to the values that they had."),
];

/** @type {(event: GpuEvent, side: number) => GpuEvent | undefined} */
const onSide = (event, side) => (event.frame.side === side ? event : event.other);

/**
 * @param {Column} column
 * @returns {Column[]} The second capture's, the first's, and the change.
 */
export function compared(column) {
    const { id, title, format = String } = column;
    const on = (/** @type {number} */ side) => (/** @type {GpuEvent} */ event) => {
        const there = onSide(event, side);
        return there ? column.value(there) : null;
    };
    const [now, old] = [on(0), on(1)];
    return [
        { ...column, value: now, share: undefined },
        {
            ...column,
            id: `old-${id}`,
            title: `Old ${title.toLowerCase()}`,
            value: old,
            share: undefined,
        },
        {
            ...column,
            id: `change-${id}`,
            title: `Δ ${title.toLowerCase()}`,
            share: undefined,
            // A metric that was not measured is not zero, but one of an absent event is.
            value: (event) =>
                [event, event.other].some((there) => there && column.value(there) === null)
                    ? null
                    : Number(now(event)) - Number(old(event)),
            format: (change, event) => formatChange(change, (size) => format(size, event)),
        },
    ];
}

/**
 * Times and counters.
 *
 * @param {GpuFrames} frames
 * @returns {Column[]}
 */
export function metricColumns({ now, old }) {
    const counters = new Map(
        [...now.about.counters, ...(old?.about.counters ?? [])].map((counter) => [
            counter.name,
            counter,
        ]),
    );
    return TIMES.concat(
        [...counters.values()].map(({ name, unit, meaning }) =>
            metric(
                name,
                name,
                meaning
                    ? `${meaning[0].toUpperCase()}${meaning.slice(1)}.`
                    : `A counter of the hardware${unit && `, in ${unit}`}.`,
                {
                    id: name.replaceAll(",", ";"), // the URL has a list of these
                    format: plainNumber,
                    unit: unit || undefined,
                },
            ),
        ),
    );
}

/** @param {GpuEvent} event Of a comparison. */
export function differenceOf({ frame, other, changedArguments }) {
    if (other) return changedArguments && "(changed) ";
    return frame.side ? "(removed) " : "(added) ";
}

/**
 * @param {GpuFrames} frames
 * @returns {Column[]} The first is always shown.
 */
export function eventColumns(frames) {
    return [
        {
            id: "name",
            title: "Event",
            least: 220,
            value: (event) =>
                `${frames.old ? differenceOf(event) : ""}${event.note && "⚠ "}${event.brief}`,
        },
        {
            id: "id",
            title: "ID",
            width: 40,
            format: String,
            value: (event) => onSide(event, 0)?.id ?? null,
        },
        { id: "kind", title: "Kind", width: 78, value: ({ kind }) => kind },
        ...metricColumns(frames),
        {
            id: "thread",
            title: "Thread",
            width: 78,
            format: String,
            meaning: "The OS id of the thread that recorded it.",
            value: ({ thread }) => thread || null,
        },
        {
            id: "pipeline",
            title: "Pipeline",
            width: 160,
            value: ({ pipeline }) => pipeline?.name ?? null,
        },
        { id: "arguments", title: "Arguments", width: 400, value: ({ args }) => args },
        {
            id: "note",
            title: "Note",
            width: 400,
            meaning: "Why something is missing or inexact.",
            value: ({ note }) => note,
        },
    ];
}
