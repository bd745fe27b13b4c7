// What the user is looking at. It lives in the URL, so a link or a reload restores the view, and
// panes follow one another through it.

const values = new URLSearchParams(location.hash.slice(1));
/** @type {{keys: string[], listener: () => void}[]} */
const watchers = [];
let urlTimer = 0;

/** @param {string} key */
export function get(key, otherwise = "") {
    return values.get(key) ?? otherwise;
}

/**
 * A value of numbers joined by commas, or null unless it has that many.
 *
 * @param {string} key
 * @param {number} count
 */
export function getNumbers(key, count) {
    const numbers = (values.get(key)?.split(",") ?? []).map(Number);
    return numbers.length === count && numbers.every(Number.isFinite) ? numbers : null;
}

/** @param {string[]} changed */
function tell(changed) {
    for (const { keys, listener } of watchers)
        if (keys.some((key) => changed.includes(key))) listener();
}

/** @param {Record<string, string | number | number[] | null>} changes Null or "" removes a key. */
export function set(changes) {
    const changed = Object.keys(changes).filter((key) => get(key) !== String(changes[key] ?? ""));
    for (const key of changed) {
        if (String(changes[key] ?? "") === "") values.delete(key);
        else values.set(key, String(changes[key]));
    }
    // Browsers limit how often the URL may change.
    clearTimeout(urlTimer);
    urlTimer = setTimeout(
        () => history.replaceState(null, "", `#${values}`.replaceAll("%2C", ",")),
        100,
    );
    tell(changed);
}

/**
 * @param {string[]} keys
 * @param {() => void} listener Called after any of them has changed.
 */
export function watch(keys, listener) {
    watchers.push({ keys, listener });
}

// By now the timer above may have put the old state back in the location.
addEventListener("hashchange", (event) => {
    const wanted = new URLSearchParams(new URL(event.newURL).hash.slice(1));
    set(
        Object.fromEntries(
            [...values.keys(), ...wanted.keys()].map((key) => [key, wanted.get(key)]),
        ),
    );
});
