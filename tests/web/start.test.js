// The start view, against JSON with known times, and against what `explain` prints.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
    assertNear,
    becomes,
    drawn,
    go,
    labelOf,
    labelsOf,
    placesOf,
    pointAt,
    tooltipAt,
} from "./chart.js";
import { cellsOf, folder, open, serve, sh, standalone } from "./harness.js";

const MS = 1e6;
const ODD = "</script><img src=x>";
const span = (process, kind, name, start, length, more) => ({
    process,
    kind,
    name,
    start_ns: start * MS,
    ns: length * MS,
    ...more,
});
const module = (name, used, more) => ({
    module: name,
    path: `/lib/${name}`,
    loads: 1,
    search_ns: 0,
    load_ns: 0,
    relocate_ns: 0,
    initialize_ns: 0,
    used,
    use: used ? "code" : "none",
    ...more,
});
const small = Array.from({ length: 200 }, (_, i) => `small${i}.so`);
const NOTHING = {
    program: "app",
    command: "app --token=hunter2",
    cold: false,
    end: "exit",
    runs: 5,
    total_ns: 0,
    summary: "",
    phases: [],
    modules: [],
    initializers: [],
    files: [],
    advice: [],
    processes: [],
    spans: [],
};
const START = {
    ...NOTHING,
    program: ODD,
    total_ns: 100 * MS,
    summary: `See ${ODD}.`,
    phases: [
        { phase: "load", ns: 25 * MS, user_ns: 5 * MS, kernel_ns: 20 * MS, wait_ns: 0 },
        { phase: "main", ns: 75 * MS, user_ns: 15 * MS, kernel_ns: 10 * MS, wait_ns: 50 * MS },
    ],
    modules: [
        module("__proto__", true, { use: "constructors", load_ns: 5 * MS, relocations: 1200 }),
        module(ODD, false, { load_ns: 4 * MS, initialize_ns: 20 * MS, relocations: 7 }),
        ...small.map((name, i) => module(name, i % 2 === 1)),
    ],
    initializers: [{ module: ODD, function: "f<int>()", ns: 20 * MS }],
    files: [{ file: "/data", ns: 10 * MS, bytes: 2500 }],
    advice: [
        {
            action: `Drop ${ODD} with \`<b>\`.`,
            technique: "unused-libraries",
            most_ns: 24 * MS,
            most_bytes: 0,
        },
    ],
    processes: [{ program: "app", parent: null }],
    spans: [
        span(0, "phase", "load", 0, 25),
        span(0, "load", "__proto__", 0, 5),
        span(0, "search", ODD, 5, 2),
        span(0, "load", ODD, 7, 4),
        ...small.map((name, i) => span(0, "load", name, 12 + i / 20, (i + 1) / 4000)),
        span(0, "phase", "main", 25, 75),
        span(0, "relocate", "__proto__", 30, 10),
        span(0, "initialize", ODD, 40, 20, { function: "f<int>()" }),
        span(0, "read", "/data", 80, 10),
    ],
};

function save(name, explanation) {
    writeFileSync(join(folder, name), JSON.stringify(explanation));
    return name;
}

const titlesOf = async (page) => (await labelsOf(page)).map(([title]) => title);

/** A row has one stretch of a colour, between two shares of the width. */
async function assertBar(page, title, ink, from, to) {
    const [, y] = await pointAt(page, title, 0, 4); // above its text
    const places = await placesOf(page, ink, Math.round(y));
    assertNear(places[0], from, 0.004);
    assertNear(places.at(-1), to, 0.004);
}

test("bars are where the JSON has them, and names stay text", async () => {
    const page = await open(standalone(save("start.json", START)));
    assert.doesNotMatch(sh("cat page.html"), /hunter2/);
    assert.equal(await page.textContent(".start-headline h2"), `${ODD} takes 100 ms to exit`);
    const whole = await page.locator(".start-phases").boundingBox();
    const parts = await page.locator(".start-phases i").all();
    for (const [i, ms] of [5, 20, 0, 15, 10, 50].entries())
        assertNear((await parts[i].boundingBox()).width, (whole.width * ms) / 100, 1);

    await assertBar(page, "app", "series-5", 0.25, 1);
    await assertBar(page, "__proto__", "series-1", 0.3, 0.4);
    await assertBar(page, ODD, "series-4", 0.05, 0.07);
    await assertBar(page, ODD, "series-0", 0.07, 0.11);
    await assertBar(page, ODD, "series-2", 0.4, 0.6);
    await assertBar(page, "/data", "series-3", 0.8, 0.9);
    const point = await pointAt(page, ODD, 0.5, 10);
    assert.deepEqual(await tooltipAt(page, point), [
        ODD,
        "f<int>()",
        "initialize: 20.0 ms, from 40.0 ms",
        `/lib/${ODD}`,
    ]);
    await page.mouse.dblclick(...point);
    await assertBar(page, ODD, "series-2", 1 / 12, 11 / 12);

    assert.deepEqual(await page.locator(".start-advice li > *").allTextContents(), [
        "up to 24.0 ms",
        `Drop ${ODD} with <b>.`,
        "unused-libraries",
    ]);
    assert.equal(await page.locator("img").count(), 0);

    // The longest are listed, and the rest share a row.
    await go(page, {});
    assert.deepEqual(await labelsOf(page), [
        ["app", "100 ms", ""],
        ["__proto__", "15.0 ms", "only initialized"],
        [ODD, "26.0 ms", "unused"],
        ...small
            .slice(193)
            .map((name, i) => [name, `${((194 + i) / 4).toFixed(1)} µs`, i % 2 ? "unused" : ""]),
        ["/data", "10.0 ms", ""],
        ["193 more modules", "4.68 ms", "97 unused"],
    ]);
    await labelOf(page, "193 more modules").getByRole("button").click();
    await labelOf(page, "small0.so").waitFor();

    await page.getByRole("tab", { name: "Modules (202)" }).click();
    assert.deepEqual((await cellsOf(page, "Modules"))[0], [
        ODD,
        "unused",
        "24.0 ms",
        "4.00 ms",
        "20.0 ms",
        "7",
        `/lib/${ODD}`,
    ]);
    await page.getByRole("button", { name: "Relocations" }).click();
    assert.equal((await cellsOf(page, "Modules"))[0][5], "1,200");
    await page.getByRole("tab", { name: "Files" }).click();
    assert.deepEqual(await cellsOf(page, "Files"), [["10.0 ms", "2.50 kB", "/data"]]);
    await page.getByRole("tab", { name: "Constructors" }).click();
    await page.getByRole("searchbox").fill("f<int");
    assert.deepEqual(await cellsOf(page, "Constructors"), [["20.0 ms", ODD, "f<int>()"]]);
    await becomes(() => titlesOf(page), ["app", ODD]);
});

test("short processes do not bury the one that matters", async () => {
    const children = Array.from({ length: 199 }, (_, i) => i + 1);
    const explanation = {
        ...NOTHING,
        processes: [
            { program: "sh", parent: null },
            ...children.map((i) => ({ program: `child${i}`, parent: 0 })),
        ],
        spans: [
            span(0, "phase", "main", 0, 400),
            ...children.flatMap((i) => [
                span(i, "phase", "load", i, i === 199 ? 201 : i / 200),
                span(i, "load", "libc.so.6", i, i === 199 ? 100 : i / 400),
            ]),
        ],
    };
    const page = await open(await serve(save("many.json", explanation)));
    await drawn(page);
    assert.deepEqual(await titlesOf(page), [
        "sh",
        ...children.slice(-7).map((i) => `child${i}`),
        "libc.so.6",
        "192 more processes",
    ]);
    assert.deepEqual(await tooltipAt(page, await pointAt(page, "child199", 0.7, 10)), [
        "child199",
        "load: 201 ms, from 199 ms",
        "Started by sh",
    ]);
});

test("explain's own page agrees with its JSON", async () => {
    const { spans, modules } = JSON.parse(
        sh("huddle explain --budget 1ms --format json --html true.html -- true"),
    );
    const page = await open(`file://${folder}/true.html`);
    const { start_ns: start, ns } = spans.find(
        ({ kind, name }) => kind === "relocate" && name === "libc.so.6",
    );
    await go(page, { startTime: [start, start + ns] });
    await assertBar(page, "libc.so.6", "series-1", 0, 1);
    await page.getByRole("tab", { name: "Modules" }).click();
    assert.deepEqual(
        (await cellsOf(page, "Modules")).map((row) => row.at(-1)).sort(),
        modules.map(({ path }) => path).sort(),
    );
});

test("an explanation may be empty, but not damaged", async () => {
    const page = await open(standalone(save("empty.json", NOTHING)));
    await drawn(page);
    assert.equal(await page.textContent(".start-advice"), "There is no advice.");
    await page.getByRole("tab", { name: "Modules (0)" }).click();
    assert.deepEqual(await cellsOf(page, "Modules"), []);

    const damage = [
        [{ spans: [span(0, "phase", "main", 0, 1)] }, "spans"],
        [{ phases: [{ phase: "main", ns: "1" }] }, "phases"],
        [{ modules: [null] }, "modules"],
        [{ advice: undefined }, "advice"],
    ];
    for (const [change, key] of damage)
        assert.throws(
            () => standalone(save("bad", { ...NOTHING, ...change })),
            new RegExp(`bad: "${key}" is not as .*\n.*--format json`),
        );
    assert.throws(
        () => sh("head -c 50 empty.json > cut && huddle view cut --html cut.html"),
        /cut:1: the JSON is damaged/,
    );
    assert.throws(() => standalone("empty.json empty.json"), /a second explanation/);
});
