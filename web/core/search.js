/**
 * Binary search: the index of the first item that is not before, or the length.
 *
 * @template T
 * @param {ArrayLike<T>} items
 * @param {(item: T) => boolean} isBefore
 */
export function partitionPoint(items, isBefore) {
    let low = 0;
    for (let high = items.length; low < high;) {
        const middle = (low + high) >>> 1;
        if (isBefore(items[middle])) low = middle + 1;
        else high = middle;
    }
    return low;
}

/**
 * A test for texts that have every word of a filter, in any case.
 *
 * @param {string} filter
 * @returns {(text: string) => boolean}
 */
export function matcherFor(filter) {
    const words = filter.split(/\s+/).filter(Boolean);
    const patterns = words.map(
        (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"),
    );
    return (text) => patterns.every((pattern) => pattern.test(text));
}

/**
 * The same for functions, which also pass if a linker's name for them has the filter as typed.
 *
 * @param {string} filter
 * @returns {(name: string, symbols: string[]) => boolean}
 */
export function functionMatcherFor(filter) {
    const [matches, typed] = [matcherFor(filter), filter.trim()];
    return (name, symbols) => matches(name) || symbols.some((symbol) => symbol.includes(typed));
}
