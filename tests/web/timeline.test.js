import assert from "node:assert/strict";
import { test } from "node:test";
import {
    assertNear,
    becomes,
    drawn,
    go,
    labelOf,
    labelsOf,
    numbersOf,
    placesOf,
    pointAt,
    recordScripted,
    shows,
    tooltipAt,
} from "./chart.js";
import { cellsOf, eventually, open, report, serve, standalone } from "./harness.js";

recordScripted("game");
const [slow] = report("game.hud --table frames").sort((a, b) => b.duration_ns - a.duration_ns);
const slowEnd = slow.start_ns + slow.duration_ns;
const [{ end_ns: duration }] = report("game.hud --table processes");
const SLOW_FRAME = `time=${slow.start_ns},${slowEnd}`;
const page = await open(await serve("game.hud"));
const status = page.locator(".timeline-view .chart-status");
const rowOf = (depth) => 12 + 18 * depth;

async function drag(from, to) {
    await page.mouse.move(...from);
    await page.mouse.down();
    await page.mouse.move(...to, { steps: 2 });
    await page.mouse.up();
}

test("each thread has a track with its name and OS id", async () => {
    await drawn(page);
    const threads = report("game.hud --table threads").map(({ name, thread }) => [
        name,
        String(thread),
        "",
    ]);
    assert.deepEqual(await labelsOf(page), [
        ["Frames", "40", ""],
        ...threads.sort((a, b) => a[1] - b[1]),
        ["Spans", "", ""],
        ["Enemies", "", ""],
    ]);
});

test("only the slow frame is marked, and a button goes to it", async () => {
    const [, y] = await pointAt(page, "Frames", 0, 4);
    const marks = await placesOf(page, "bad", y);
    assert.ok(marks.length > 0);
    for (const share of marks) assertNear(share, (slow.start_ns + slowEnd) / 2 / duration, 0.01);
    await page.getByRole("button", { name: "Slowest frame" }).click();
    await shows(status, /^Slow frame · 48.0 ms .* Most self time: World/);
    await eventually(() =>
        assert.deepEqual(numbersOf(page, "selected")?.slice(1), [slow.start_ns, slowEnd]),
    );
    await eventually(() => {
        const [from, to] = numbersOf(page, "time");
        assert.ok(from < slow.start_ns && to > slowEnd && to - from < 1.5 * slow.duration_ns);
    });
});

test("zones, waits, messages and plots say what they are, served or standalone", async () => {
    for (const shown of [page, await open(standalone("game.hud"))]) {
        const at = async (...place) => tooltipAt(shown, await pointAt(shown, ...place));
        await go(shown, SLOW_FRAME);
        assert.deepEqual((await at("Main", 0.5, rowOf(0))).slice(0, 2), ["Update", "42.0 ms"]);
        assert.deepEqual((await at("Main", 0.5, rowOf(1))).slice(0, 3), [
            "Waiting for World",
            "40.0 ms",
            "Lock wait",
        ]);
        assert.equal((await at("Main", 0.002, rowOf(3)))[0], "<img src=x> spawned");
        assert.deepEqual((await at("Enemies", 0.5, 20)).slice(0, 2), ["Enemies", "15"]);
        // The wait's line is dashed.
        const dashes = await placesOf(
            shown,
            "bad",
            (await pointAt(shown, "Main", 0, rowOf(1) + 7))[1],
        );
        assertNear(dashes.length, (4 / 7) * (40 / 48) * 1130, 20);
        await go(shown, "");
        assert.match((await at("Main", 0.99, rowOf(0))).join(), /^Shutdown,20.0 ms,Unfinished/);
        assert.equal((await at("Spans", 0.002, 10))[0], "Loading");
    }
});

test("the wheel zooms about the mouse, down to nanoseconds", async () => {
    await go(page, SLOW_FRAME);
    await page.mouse.move(...(await pointAt(page, "Main", 0.25, rowOf(0))));
    for (let i = 0; i < 16; i++) await page.mouse.wheel(0, -300);
    await shows(page.locator(".timeline-view .chart-span"), /^20 ns of/);
    await eventually(() =>
        assertNear(numbersOf(page, "time")[1] - numbersOf(page, "time")[0], 20, 0.1),
    );
    assertNear(
        numbersOf(page, "time")[0],
        slow.start_ns + slow.duration_ns / 4,
        slow.duration_ns / 1000,
    );
    await page.keyboard.press("0");
    await eventually(() => assert.equal(numbersOf(page, "time"), undefined));
});

test("a drag pans, and one with Shift selects a range", async () => {
    await go(page, "time=100000000,200000000");
    const [left, right] = [
        await pointAt(page, "Main", 0.2, 10),
        await pointAt(page, "Main", 0.7, 10),
    ];
    await drag(right, left);
    await eventually(() => assertNear(numbersOf(page, "time")[0], 150e6, 2e5));
    await page.keyboard.down("Shift");
    await drag(right, left);
    await page.keyboard.up("Shift");
    await eventually(() => assertNear(numbersOf(page, "range")?.[0], 170e6, 4e5));
    assertNear(numbersOf(page, "range")[1], 220e6, 4e5);
});

test("a right click focuses on the parent, and keys step on from there", async () => {
    await go(page, SLOW_FRAME);
    await page.mouse.click(...(await pointAt(page, "Main", 0.5, rowOf(1))), { button: "right" });
    await page.getByRole("menuitem", { name: "Focus on its parent" }).click();
    await shows(status, /^Update · 42.0 ms/);
    for (const [key, expected] of [
        ["ArrowDown", /^Waiting for World · 40.0 ms/],
        ["ArrowRight", /^Scratch/],
        ["ArrowDown", /^Particle · 100 ns/],
        ["ArrowLeft", /^Particle · 100 ns/],
        ["ArrowUp", /^Scratch/],
        ["ArrowLeft", /^Waiting for World · 2.00 ms/],
        ["p", /^Update · 4.01 ms/],
        ["p", /^Frame · 10.0 ms/],
    ]) {
        await page.keyboard.press(key);
        await shows(status, expected);
    }
    await eventually(() => assert.equal(numbersOf(page, "selected")[2], slow.start_ns));
});

test("the list under the divider follows a click in the timeline, and the reverse", async () => {
    await go(page, SLOW_FRAME);
    await page.mouse.click(...(await pointAt(page, "Main", 0.95, rowOf(0))));
    const chosen = page.locator(".event-panel .grid-row[aria-selected=true]");
    await shows(chosen, /^Render/);
    await chosen.click();
    await page.keyboard.press("ArrowUp");
    await shows(status, /^(Update|Scratch|Particle)/);
    const { x, y } = await page.locator(".timeline-view .divider").boundingBox();
    await drag([x + 300, y + 2], [x + 300, y - 98]);
    assertNear((await page.locator(".timeline-view .divider").boundingBox()).y, y - 100, 6);
});

test("among processes and hundreds of threads, what a link selects comes into sight", async () => {
    recordScripted("crowd", "crowd");
    const crowd = await open(await serve("crowd.hud"));
    await drawn(crowd);
    const pids = report("crowd.hud --table processes").map(({ pid }) => `process ${pid}`);
    assert.ok((await labelsOf(crowd)).length < 40);
    await crowd.getByLabel("Filter tracks").fill("Worker <i>299");
    await eventually(async () => assert.equal((await labelsOf(crowd)).length, 2));
    assert.ok(pids.includes((await labelsOf(crowd))[0][1]));
    await crowd.locator(".timeline-view .chart").focus();
    await crowd.keyboard.press("ArrowRight");
    const selected = await eventually(() => numbersOf(crowd, "selected").join());
    await go(crowd, "closedTracks=*");
    assert.deepEqual(
        (await labelsOf(crowd)).map(([, detail]) => detail),
        pids,
    );
    await go(crowd, `closedTracks=*&selected=${selected}`);
    await labelOf(crowd, "Worker <i>299").waitFor();
    assert.equal(
        (await tooltipAt(crowd, await pointAt(crowd, "Worker <i>299", 0.5, 10)))[0],
        "Job",
    );
});

test("rows that are selected in the list are shown on the timeline", async () => {
    const frames = report("game.hud --table frames");
    const [from, to] = [frames[1].start_ns, frames[4].start_ns];
    await go(page, {});
    await page.reload(); // which closes the rows that are open
    await page.getByText("Frame 2", { exact: true }).click();
    for (let i = 0; i < 2; i++) await page.keyboard.press("Shift+ArrowDown");
    const [, y] = await pointAt(page, "Spans", 0, 1);
    await eventually(async () => {
        const edges = await placesOf(page, "faint", y);
        assert.equal(edges.length, 2);
        assertNear(edges[0], from / duration, 0.002);
        assertNear(edges[1], to / duration, 0.002);
    });
    await page.keyboard.press("r");
    await becomes(() => numbersOf(page, "range"), [from, to]);
});

test("the slowest frame is not taken from a part of the index", async () => {
    await go(page, {});
    await page.route("**/api/timeline*", async (route) => {
        const json = await (await route.fetch()).json();
        json.lanes.find(({ slowest }) => slowest).slowest = [1, 2];
        await route.fulfill({ json: { ...json, isComplete: false } });
    });
    await page.reload();
    await page.getByRole("button", { name: "Slowest frame" }).click();
    await page.getByRole("button", { name: "Slowest frame: indexing" }).waitFor();
    await page.unrouteAll({ behavior: "wait" });
    await becomes(() => numbersOf(page, "selected")?.slice(1), [slow.start_ns, slowEnd]);
});

test("a hang is the slowest frame, and every span has a place and a row of its own", async () => {
    recordScripted("hang", "hang");
    const page = await open(await serve("hang.hud"));
    const status = page.locator(".timeline-view .chart-status");
    await page.getByRole("button", { name: "Slowest frame" }).click();
    await shows(status, /^Unfinished frame · At least 122 ms/);

    const starts = report("hang.hud --table processes").map(({ start_ns }) => start_ns / 1e6);
    await becomes(
        async () => (await cellsOf(page, "Events")).map(([, start]) => parseFloat(start)),
        starts.map((ms) => Number(ms.toFixed(3))),
    );

    const spans = await page.evaluate(async () =>
        (await (await fetch("api/timeline")).json()).lanes.filter(({ kind }) => kind === "spans"),
    );
    assert.equal(spans.length, 50);
    await go(page, {
        trackFilter: "Spans",
        listHeight: 10,
        time: [spans[49].start, spans[49].end],
    });
    await page.locator(".timeline-view .chart").evaluate((chart) => chart.scrollBy(0, 1e4));
    const { x, y, height } = await page.locator(".timeline-view .chart").boundingBox();
    await becomes(
        async () => (await tooltipAt(page, [x + 1300, y + height - 12])).slice(0, 2),
        ["Request", "50.0 µs"],
    );

    await go(page, { panel: "statistics", statisticsFilter: "Render" });
    await becomes(
        async () => (await cellsOf(page, "Zone statistics")).map((row) => [row[2], row[3], row[7]]),
        [
            ["40", "240 ms", "zone"],
            ["1", "50.0 µs", "span"],
        ],
    );
    await page.locator(".event-statistics .grid-body .grid-row").last().dblclick();
    await shows(page.locator(".event-status:visible"), /: 1 match$/);
    await page.getByLabel("Filter events").fill("éCHEC");
    await becomes(async () => (await cellsOf(page, "Events")).map(([name]) => name), ["Échec"]);
});
