// Finds places in the time chart that is shown, by its labels and its URL, and reads what is there.
import assert from "node:assert/strict";
import { eventually, sh } from "./harness.js";

const CHART = ".view:not([hidden]) .chart:not([hidden])";

export function recordScripted(name, argument = "") {
    sh(
        "test -e scripted || gcc -I$SOURCE/include $PROGRAMS/scripted.c $BUILD/libhuddle.a -pthread -o scripted",
    );
    sh(`HUDDLE_CLOCK=monotonic ./scripted ${name}-part.hud ${argument}`);
    sh(`huddle merge ${name}-part*.hud -o ${name}.hud`);
}

export const drawn = (page) => page.waitForSelector(`${CHART}[aria-busy=false]`);

/** The numbers that the URL has under a key. */
export function numbersOf(page, key) {
    return new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key)?.split(",").map(Number);
}

/** Replaces all of the page's state with a query or an object, as following a link does. */
export async function go(page, state) {
    await page.evaluate(
        (hash) => {
            history.replaceState(null, "", `#${hash}`);
            dispatchEvent(new HashChangeEvent("hashchange", { newURL: location.href }));
        },
        String(new URLSearchParams(state)),
    );
    await drawn(page);
}

export function labelOf(page, title) {
    return page
        .locator(`${CHART} .chart-label`)
        .filter({ has: page.getByText(title, { exact: true }) });
}

/** Each label's title, detail and note. */
export function labelsOf(page) {
    return page
        .locator(`${CHART} .chart-label`)
        .evaluateAll((labels) =>
            labels.map((label) => [...label.children].slice(1).map((part) => part.textContent)),
        );
}

/** A share of the way across the canvas, and some pixels below the top of a section. */
export async function pointAt(page, title, share, down) {
    await drawn(page);
    const canvas = await page.locator(`${CHART} canvas`).boundingBox();
    const label = await labelOf(page, title).boundingBox();
    return [canvas.x + share * canvas.width, label.y + down];
}

export async function tooltipAt(page, point) {
    await page.mouse.move(...point);
    return page.locator(".tooltip:not([hidden]) div").allTextContents();
}

/** The places across the canvas, as shares, that have a colour of the theme at a height of the window. */
export function placesOf(page, colour, y) {
    return page.locator(`${CHART} canvas`).evaluate(
        (canvas, [colour, y]) => {
            const hex = getComputedStyle(canvas).getPropertyValue(`--${colour}`).trim();
            const { data } = canvas
                .getContext("2d")
                .getImageData(0, y - canvas.getBoundingClientRect().y, canvas.width, 1);
            const pixels = new DataView(data.buffer);
            return [...Array(canvas.width).keys()]
                .filter((x) => pixels.getUint32(4 * x) === parseInt(`${hex.slice(1)}ff`, 16))
                .map((x) => x / canvas.width);
        },
        [colour, y],
    );
}

export function assertNear(actual, expected, slack) {
    assert.ok(
        Math.abs(actual - expected) <= slack,
        `${actual} is not within ${slack} of ${expected}`,
    );
}

export function shows(locator, pattern) {
    return eventually(async () => assert.match(await locator.textContent(), pattern));
}

export function becomes(get, wanted) {
    return eventually(async () => assert.deepEqual(await get(), wanted));
}
