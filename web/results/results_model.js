// The JSON of `compare`, `trial` and `optimize`, as charts.
import { formatBytes, formatCount, formatTime } from "huddle/core/format.js";

/** @typedef {{ratio?: number | null, low?: number | null, high?: number | null}} Estimate */
/** @typedef {Estimate & {label: string, typical?: number | null, runs?: number[], verdict?: string, note?: string, luck?: number[]}} Row */
/** @typedef {{title: string, metric: string, rows: Row[]}} Chart */
/** @typedef {{title: string, charts: Chart[]}} Section */

/** @typedef {Estimate & {typical: number | null, runs: number[], verdict?: string, within_luck: boolean, luck_low: number | null, luck_high: number | null}} Measured */
/** @typedef {{rounds: number, verdict: string, metrics: Record<string, Measured | undefined>}} Rounds */
/**
 * A standalone page has no commands.
 * @typedef {Rounds & {label: string, name: string | null, command?: string, test: number, reason: string | null, recommended?: boolean, from_cold?: Rounds}} Side
 */

/** @typedef {{name: string, state: string, reason: string, price?: string, saved_bytes?: number, share?: number}} Technique */

/**
 * @typedef {object} Results
 * @property {Side | null} baseline Null if `optimize` saw that there was nothing to time.
 * @property {Side[]} later_baselines
 * @property {Side[]} results
 * @property {string} metric
 * @property {string | null} unit Of a printed number.
 * @property {boolean} cold
 * @property {number} margin
 * @property {boolean} higher_is_better
 * @property {string[]} stayed_warm
 * @property {boolean} [files_unknown]
 * @property {boolean} [cold_impossible]
 * @property {boolean} [did_less]
 * @property {string | null} noise
 * @property {boolean} [kept] Of `optimize`, as is:
 * @property {Technique[]} [techniques] The first is the order of functions.
 * @property {{cpu: string, cpus: number, kernel: string}} machine
 */

/** @type {Record<string, string | undefined>} For keys that do not read well as they are. */
const TITLES = {
    wall_seconds: "Wall time",
    cpu_seconds: "CPU time",
    peak_rss_bytes: "Peak RSS",
    read_bytes: "Read from disk",
    icache_misses: "I-cache misses",
    itlb_misses: "iTLB misses",
    printed: "Printed number",
};
/** @type {Record<string, string | undefined>} */
const VERDICTS_ON_SIZE = { faster: "smaller", slower: "larger" };
/** Beside the warm runs, the cold ones have little else to add. */
const OF_COLD_RUNS = ["read_bytes", "major_faults"];

/** @param {string} key */
const titleOf = (key) => TITLES[key] ?? key[0].toUpperCase() + key.slice(1).replaceAll("_", " ");

/**
 * @param {string} metric
 * @param {number} value
 */
export function formatMetric(metric, value) {
    if (metric.endsWith("_seconds")) return formatTime(value * 1e9);
    if (metric.endsWith("_bytes")) return formatBytes(value);
    return metric === "printed"
        ? String(Number(value.toPrecision(5)))
        : formatCount(Math.round(value));
}

/**
 * @param {Side} side
 * @param {string} metric
 * @param {Measured | undefined} measured
 * @param {boolean} isFirst
 * @returns {Omit<Row, "label">}
 */
function rowOf(side, metric, measured, isFirst) {
    if (!measured) return { verdict: side.verdict, note: side.reason ?? "" };
    if (isFirst) return { typical: measured.typical, runs: measured.runs, verdict: "baseline" };
    const { verdict = "", within_luck: isLuck, luck_low: low, luck_high: high } = measured;
    return {
        ...measured,
        verdict: (metric.endsWith("_bytes") && VERDICTS_ON_SIZE[verdict]) || verdict,
        note: !verdict ? "" : isLuck ? "within luck" : side.recommended ? "recommended" : "",
        luck: low && high ? [low, high] : undefined,
    };
}

/**
 * @param {Results} results
 * @param {Side[]} sides The first is the baseline.
 * @param {boolean} isSecondary Whether it is for cold runs that stand beside warm ones.
 * @returns {Section}
 */
function sectionOf(results, sides, isSecondary) {
    const metricsOf = (/** @type {Side} */ side) =>
        (isSecondary ? side.from_cold : side)?.metrics ?? {};
    const workOf = (/** @type {Side} */ side) => side.command ?? side.name;
    const [first] = sides;
    const shareWork = sides.every((side) => !side.rounds || workOf(side) === workOf(first));
    const tellsSomething = (/** @type {string} */ metric) =>
        (!isSecondary || OF_COLD_RUNS.includes(metric)) &&
        sides.some((side) => metricsOf(side)[metric]?.typical);
    const keys = new Set([results.metric, ...Object.keys(metricsOf(first)).filter(tellsSomething)]);
    const charts = [...keys].map((metric) => ({
        title: titleOf(metric) + (metric === "printed" && results.unit ? ` (${results.unit})` : ""),
        metric,
        rows: sides
            .filter((side) => side.rounds || metric === results.metric)
            .map((side) => ({
                ...rowOf(side, metric, metricsOf(side)[metric], side === first),
                label: shareWork ? side.label : `${side.label}: ${workOf(side)}`,
            })),
    }));
    const { rounds } = (isSecondary && first.from_cold) || first;
    const runs = `${rounds} ${isSecondary || results.cold ? "cold" : "warm"} round${rounds === 1 ? "" : "s"}`;
    return { title: shareWork ? `${workOf(first)}: ${runs}` : runs, charts };
}

/** @param {Results | null} results */
export function rejectionOf(results) {
    if (results?.kept !== false) return null;
    return `The relink was not kept: ${results.techniques?.[0]?.reason ?? "no gain was proven"}.`;
}

/**
 * What the figures must not be read without.
 *
 * @param {Results} results
 */
export function caveatsOf({ stayed_warm: warm, files_unknown, cold_impossible, did_less, noise }) {
    return [
        cold_impossible && "There are no cold runs, as the program's files do not leave memory.",
        files_unknown &&
            "Without ptrace, libraries and data could not be found, so those stayed warm.",
        warm.length > 0 && `These stayed warm, wholly or in part: ${warm.join(", ")}.`,
        did_less && "The timed runs did far less than the first, as if it had used up their input.",
        noise && `The machine was noisy: ${noise}.`,
    ].flatMap((text) => text || []);
}

/** @param {Results} results */
export function sectionsOf(results) {
    return [results.baseline ?? [], results.later_baselines].flat().flatMap((baseline) => {
        const others = results.results.filter(
            ({ test, label }) => test === baseline.test && label !== baseline.label,
        );
        return (baseline.from_cold ? [false, true] : [false]).map((isSecondary) =>
            sectionOf(results, [baseline, ...others], isSecondary),
        );
    });
}
