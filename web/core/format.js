// Quantities for people, as the command line has them.

const grouped = new Intl.NumberFormat("en-US");

/**
 * @param {number} value
 * @param {string[]} units Each is a thousand times the one before.
 */
function scaled(value, units) {
    let power = 0;
    while (power + 1 < units.length && Math.abs(value) >= 999.5 * 1000 ** power) power++;
    const shown = value / 1000 ** power;
    const decimals =
        power === 0 ? 0 : Number(Math.abs(shown) < 99.95) + Number(Math.abs(shown) < 9.995);
    return `${shown.toFixed(decimals)} ${units[power]}`;
}

/** @param {number} ns */
export const formatTime = (ns) => scaled(ns, ["ns", "µs", "ms", "s"]);

/** @param {number} bytes */
export const formatBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);

/** @param {number} count */
export const formatCount = (count) => grouped.format(count);

/** @param {number} share From 0 to 1. */
export const formatShare = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * Round numbers for an axis: at most about `most` of them.
 *
 * @param {number} from
 * @param {number} to
 * @param {number} most
 */
export function roundTicks(from, to, most) {
    const least = (to - from) / most;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = ([1, 2, 5].find((factor) => factor * power >= least) ?? 10) * power;
    const first = Math.ceil(from / step);
    const length = Math.floor(to / step) - first + 1;
    return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(15)));
}
