// The JSON of `compare`, `trial` and `optimize`, brought to one form.
import { formatBytes, formatCount, formatTime } from "./format.js";

/** @typedef {{ratio?: number | null, low?: number | null, high?: number | null}} Estimate */
/** @typedef {Estimate & {median?: number | null, runs?: number[]}} Measured */
/** @typedef {Measured & {label: string, verdict?: string, note?: string, luck?: number[]}} Row */
/** @typedef {{title: string, metric: string, rows: Row[]}} Chart */
/** @typedef {{title: string, charts: Chart[]}} Section */

/** @typedef {{command: string, verdict?: string, metrics: Record<string, Measured>}} Command */
/** @typedef {{compiler: string, variant: string}} Name */
/** @typedef {Measured & Name & {verdict: string, reason: string | null, within_luck: boolean, luck_low: number | null, luck_high: number | null}} Variant */
/** @typedef {Estimate & {label: string, metric: string, verdict: string, before: number[], after: number[]}} Proof */

/**
 * @typedef {object} Common
 * @property {number} margin
 * @property {number} [rounds]
 * @property {boolean} [higher_is_better]
 * @property {string | null} [noise]
 * @property {{cpu: string, cpus: number, kernel: string}} machine
 */
/** @typedef {Common & {metric: string, cold: boolean, baseline: Command, results: Command[]}} Comparison */
/** @typedef {Common & {metric: string, recommendation: Name | null, results: Variant[]}} Trial */
/** @typedef {Common & {tests: {command: string, rows: Proof[]}[]}} Optimization */
/** @typedef {Comparison | Trial | Optimization} Results */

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

/** @param {number[]} runs */
function median(runs) {
    const sorted = [...runs].sort((a, b) => a - b);
    return (sorted[(runs.length - 1) >> 1] + sorted[runs.length >> 1]) / 2;
}

/**
 * @param {Comparison} comparison
 * @returns {Section[]}
 */
function ofComparison({ baseline, results, metric: deciding, cold, rounds }) {
    const commands = [baseline, ...results];
    const tellsSomething = (/** @type {string} */ metric) =>
        metric !== deciding && commands.some(({ metrics }) => metrics[metric].median);
    const charts = [deciding, ...Object.keys(baseline.metrics).filter(tellsSomething)].map(
        (metric) => ({
            title: titleOf(metric),
            metric,
            rows: commands.map(({ command, verdict, metrics }, i) => ({
                ...metrics[metric],
                label: `${String.fromCharCode(65 + i)}: ${command}`,
                verdict: i === 0 ? "baseline" : metric === deciding ? verdict : "",
            })),
        }),
    );
    return [{ title: `${rounds} ${cold ? "cold" : "warm"} rounds`, charts }];
}

/**
 * @param {Trial} trial
 * @returns {Section[]}
 */
function ofTrial({ results, metric, recommendation: best, rounds }) {
    const rows = results.map((each) => {
        const isBest = each.compiler === best?.compiler && each.variant === best.variant;
        return {
            ...each,
            label: `${each.compiler} ${each.variant}`,
            note: each.reason ?? (isBest ? "recommended" : each.within_luck ? "within luck" : ""),
            luck: each.luck_low && each.luck_high ? [each.luck_low, each.luck_high] : undefined,
        };
    });
    const title = `${rounds} rounds: each variant against its compiler's baseline, and each baseline against the first`;
    return [{ title, charts: [{ title: titleOf(metric), metric, rows }] }];
}

/**
 * @param {Optimization} optimization
 * @returns {Section[]}
 */
function ofOptimization({ tests }) {
    return tests.map(({ command, rows }) => ({
        title: command,
        charts: rows.map(({ label, metric, before, after, ...estimate }) => ({
            title: label,
            metric,
            rows: [
                { label: "Before", runs: before, median: median(before), verdict: "baseline" },
                { label: "After", runs: after, median: median(after), ...estimate },
            ],
        })),
    }));
}

/** @param {Results} results */
export function sectionsOf(results) {
    if ("tests" in results) return ofOptimization(results);
    return "baseline" in results ? ofComparison(results) : ofTrial(results);
}
