// The event list and the statistics of a range, against `huddle report`.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { becomes, go, pointAt, shows, tooltipAt } from "./chart.js";
import { cellsOf, eventually, folder, open, report, serve, sh, standalone } from "./harness.js";

const AWKWARD = 'a\t"b" <img src=x>';
const JOBS = 300000; // more than the server reads in a turn, and than a standalone page holds

sh("gcc -I$SOURCE/include $PROGRAMS/events.c $BUILD/libhuddle.a -pthread -o events");
sh(`huddle record --mode zones -o events.hud -- ./events 1200 ${JOBS}`);
const zones = report("events.hud --table zones");
const frames = report("events.hud --table frames");
const page = await open(await serve("events.hud"));
const timeline = await page.evaluate(() => fetch("api/timeline").then((answer) => answer.json()));

const rangeOf = (first, last) => [first.start_ns, last.start_ns + last.duration_ns];
const stateOf = (page, key) => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
const gridOf = (page, label) => page.locator(`.grid[aria-label="${label}"]`);
const namesOf = async (page) => (await cellsOf(page, "Events")).map(([name]) => name);
const statusOf = (page) => page.locator(".event-status:visible").textContent();
const currentOf = (page) =>
    gridOf(page, "Events").locator("[aria-selected=true] > :first-child").allTextContents();

async function press(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

async function copy(page) {
    await press(page, "Control+c");
    return page.evaluate(() => navigator.clipboard.readText());
}

/** All of a table, with exact numbers, as a spreadsheet would read it from the clipboard. */
async function tableOf(page, label) {
    await gridOf(page, label).focus();
    await press(page, "Control+a");
    const lines = (await copy(page)).trimEnd().split("\n").slice(1);
    const read = (cell) =>
        /^[\d.]+$/.test(cell)
            ? Number(cell)
            : cell
                  .replace(/^"(.*)"$/, "$1")
                  .replaceAll('""', '"')
                  .replace(/^'/, "");
    return lines.map((line) =>
        [...line.matchAll(/(?:^|\t)("(?:[^"]|"")*"|[^\t]*)/g)].map(([, cell]) => read(cell)),
    );
}

async function statisticsOf(page, values) {
    await go(page, { panel: "statistics", ...values });
    await eventually(async () => assert.doesNotMatch(await statusOf(page), /Adding up/));
    const rows = await tableOf(page, "Zone statistics");
    return Object.fromEntries(
        rows.map(([name, inside, count, total, self, , longest]) => [
            inside ? `${inside}/${name}` : name,
            [count, total, self, longest],
        ]),
    );
}

const reported = (zones) =>
    Object.fromEntries(
        zones.map((row) => [row.zone, [row.count, row.total_ns, row.self_ns, row.max_ns]]),
    );

test("statistics are those of report, with a range around everything or with none", async () => {
    assert.deepEqual(await statisticsOf(page, {}), reported(zones));
    assert.deepEqual(
        await statisticsOf(page, { range: [0, timeline.duration + 1] }),
        reported(zones),
    );
});

test("a range clips the zones that straddle its edges", async () => {
    const [from, to] = rangeOf(frames[9], frames[19]);
    const some = await statisticsOf(page, { range: [from, to] });
    assert.equal(some["Run/Update"][0], 11);
    assert.deepEqual(some.Run, [1, to - from, to - from - some["Run/Update"][1], to - from]);
    assert.equal(some.Job, undefined);

    const cut = Math.round(frames[2].start_ns + frames[2].duration_ns / 2);
    const before = await statisticsOf(page, { range: [0, cut] });
    const after = await statisticsOf(page, { range: [cut, timeline.duration + 1] });
    for (const { zone, total_ns } of zones)
        assert.equal((before[zone]?.[1] ?? 0) + (after[zone]?.[1] ?? 0), total_ns, zone);
});

test("statistics sort by any column, and lead to their events", async () => {
    await statisticsOf(page, {});
    await gridOf(page, "Zone statistics").getByRole("button", { name: "Count" }).click();
    const counts = (await tableOf(page, "Zone statistics")).map((row) => row[2]);
    assert.deepEqual(
        counts,
        zones.map(({ count }) => count).sort((a, b) => b - a),
    );
    await press(page, "Home", "Enter");
    await becomes(async () => new Set(await namesOf(page)), new Set(["Job"]));
    await page.getByLabel("Filter events").fill("job");
    await becomes(() => statusOf(page), "1,000 matches so far; scroll for more");
});

test("the keys walk from a frame down to an event, and select it", async () => {
    await go(page, {});
    await becomes(
        () => namesOf(page),
        [
            "Before the first frame",
            "Frames 1 to 1,000",
            "Frames 1,001 to 1,200",
            "After the last frame",
        ],
    );
    await page.locator("h1").click();
    await press(page, "e", "Home", "ArrowDown", "ArrowDown");
    for (const name of [/^Frame 1,001$/, /^Main \(\d+\)$/, /^Run$/, /^Update$/, /^=1\+1$/])
        await eventually(async () => {
            if (!name.test((await currentOf(page))[0])) await press(page, "ArrowRight");
            assert.match((await currentOf(page))[0], name);
        });
    const [, start, duration] = (await copy(page)).split("\n")[1].split("\t").map(Number);
    const [from, to] = rangeOf(frames[1000], frames[1000]);
    assert.ok(start >= from && start + duration <= to);
    const lane = timeline.lanes.findIndex(({ kind, depth }) => kind === "zones" && depth === 2);
    await becomes(() => stateOf(page, "selected"), `${lane},${start},${start + duration}`);
    await press(page, "Enter");
    await eventually(() => {
        const [left, right] = stateOf(page, "time").split(",").map(Number);
        assert.ok(left <= start && right >= start + duration && right - left < duration + 1e5);
    });
});

test("rows are copied as cells, and no name becomes a formula or an element", async () => {
    await press(page, "Shift+ArrowDown");
    await becomes(() => currentOf(page), ["=1+1", AWKWARD]);
    const [head, first, second] = (await copy(page)).split("\n");
    assert.match(head, /^Event\tStart \(ns\)\tDuration \(ns\)\tSelf \(ns\)\t/);
    assert.match(first, /^'=1\+1\t\d+\t/);
    assert.ok(second.startsWith('"a\t""b"" <img src=x>"\t'));
    assert.equal(await page.locator(".event-panel img").count(), 0);
});

test("the timeline names what the list selects, and the list follows the timeline's keys", async () => {
    await press(page, "ArrowUp");
    await becomes(() => page.locator(".timeline-view > .toolbar b").first().textContent(), "=1+1");
    await press(page, "p");
    await becomes(() => currentOf(page), ["Update"]);
    await press(page, "/");
    await page.keyboard.type("download");
    await becomes(() => namesOf(page), ["Download"]);
});

test("an event that is selected elsewhere is found in the tree, even past a filter", async () => {
    const lane = timeline.lanes.findIndex(({ count }) => count === JOBS);
    const query = `api/window?lanes=${lane}&from=${timeline.lanes[lane].end}&to=${timeline.duration}&step=0`;
    const [start, end] = await page.evaluate(
        async ([query, lane]) => (await (await fetch(query)).json())[lane].pieces.slice(0, 2),
        [query, lane],
    );
    await go(page, { eventFilter: "Download" });
    await becomes(() => namesOf(page), ["Download"]);
    await go(page, {
        eventFilter: "Download",
        selected: [lane, start, end],
        eventColumns: "start,end,frame",
    });
    await becomes(() => currentOf(page), ["Job"]);
    await gridOf(page, "Events").focus();
    assert.equal((await copy(page)).split("\n")[1], `Job\t${start}\t${end}\t3`);
});

test("the filter searches the whole capture or the range, in pages", async () => {
    await go(page, { eventColumns: "start,frame" });
    await page.getByLabel("Filter events").fill("FRAME saved");
    const messages = report("events.hud --table messages");
    await becomes(() => statusOf(page), "3 matches");
    assert.deepEqual(
        await tableOf(page, "Events"),
        messages.map(({ message, time_ns }) => [
            message,
            time_ns,
            Number(message.split(" ").at(-1)),
        ]),
    );

    await go(page, { eventFilter: "update", eventColumns: "duration,self" });
    await becomes(() => statusOf(page), "1,000 matches so far; scroll for more");
    await press(page, "End");
    await becomes(() => statusOf(page), "1,200 matches");
    const rows = await tableOf(page, "Events");
    const sum = (column) => rows.reduce((sum, row) => sum + row[column], 0);
    assert.deepEqual([sum(1), sum(2)], reported(zones)["Run/Update"].slice(1, 3));

    await go(page, { eventFilter: "update", range: rangeOf(frames[9], frames[19]) });
    await page.getByLabel("Where to search").selectOption("range");
    await becomes(() => statusOf(page), "11 matches");
});

test("Enter in the statistics lists no event whose name only has that one in it", async () => {
    const lane = timeline.lanes.find(({ count }) => count === JOBS);
    const query = `api/event-items?lane=${timeline.lanes.indexOf(lane)}&first=9&count=1`;
    const [[, , , , tenthEnd]] = await page.evaluate(
        async (url) => (await fetch(url)).json(),
        query,
    );
    const range = [lane.start, tenthEnd];
    const {
        Job: [count],
        "Rare job": rare,
    } = await statisticsOf(page, { range });
    assert.ok(rare);
    await gridOf(page, "Zone statistics").getByText("Job", { exact: true }).dblclick();
    await becomes(
        async () => (await tableOf(page, "Events")).map(([name]) => name),
        Array(count).fill("Job"),
    );
});

test("a selection lasts as rows load, and Ctrl-A takes those that have not", async () => {
    await go(page, { eventFilter: "innermost" });
    await becomes(() => statusOf(page), "1,000 matches so far; scroll for more");
    await gridOf(page, "Events").focus();
    await press(page, "Home", "Shift+End");
    await becomes(() => statusOf(page), "1,200 matches");
    assert.equal((await copy(page)).trimEnd().split("\n").length, 1 + 1000);

    await go(page, { eventFilter: "1+1", eventColumns: "duration" });
    await becomes(() => statusOf(page), "1,000 matches so far; scroll for more");
    await page.evaluate(() => navigator.clipboard.writeText(""));
    await press(page, "Control+a", "Control+c");
    const lines = await eventually(async () => {
        const text = await page.evaluate(() => navigator.clipboard.readText());
        assert.ok(text);
        return text.trimEnd().split("\n").slice(1);
    });
    const total = lines.reduce((sum, line) => sum + Number(line.split("\t")[1]), 0);
    assert.deepEqual([lines.length, total], reported(zones)["Run/Update/=1+1"].slice(0, 2));
});

test("columns can be chosen", async () => {
    await go(page, {});
    await page.getByRole("button", { name: "Columns" }).click();
    await page.getByRole("checkbox", { name: "Depth" }).check();
    await page.getByRole("checkbox", { name: "Self" }).uncheck();
    await press(page, "Escape");
    assert.deepEqual(await gridOf(page, "Events").getByRole("columnheader").allTextContents(), [
        "Event",
        "Start",
        "Duration",
        "Of frame",
        "Depth",
        "Thread",
        "Kind",
    ]);
});

test("a standalone page answers the same, and says what it has joined", async () => {
    sh("huddle record --last 60 -o small.hud -- ./events 20 5");
    const small = await open(standalone("small.hud", "small.html"));
    assert.match(await small.locator(".notices").textContent(), /flight recording .* last 60/);
    assert.deepEqual(
        await statisticsOf(small, { range: [0, 1e12] }),
        reported(report("small.hud --table zones")),
    );
    const frame = report("small.hud --table frames")[2];
    await go(small, { eventFilter: "job", eventColumns: "frame,start,end" });
    await becomes(() => statusOf(small), "5 matches");
    await gridOf(small, "Events").focus();
    await press(small, "End");
    await small.getByLabel("Filter events").fill("");
    await eventually(async () => assert.ok((await namesOf(small)).includes("Spans")));
    assert.deepEqual(await currentOf(small), ["Job"]);
    await gridOf(small, "Events").focus();
    assert.equal((await copy(small)).trim().split("\t").at(-1), String(frame.frame));

    await small.close();
    const large = await open(standalone("events.hud"));
    await eventually(async () => assert.match(await statusOf(large), /^Incomplete/));
    assert.deepEqual(await statisticsOf(large, {}), reported(zones));
    await statisticsOf(large, { range: [0, 1e12] });
    assert.match(await statusOf(large), /Incomplete: [\d,]+ events/);
    await go(large, { eventFilter: "update" }); // its lane is short, and so is whole
    await becomes(async () => (await tableOf(large, "Events")).length, 1200);
    await becomes(() => statusOf(large), "1,200 matches");
    await go(large, { eventFilter: "rare" });
    await shows(
        large.locator(".event-status:visible"),
        /^200 matches. Incomplete: only \d+ listed/,
    );
    await go(large, { eventFilter: "rare", eventScope: "range", range: [1, 1e12] });
    await shows(large.locator(".event-status:visible"), /^At least \d+ match.* were not searched/);
    await large.close();
});

test("a range of samples has the functions that were sampled in it", async () => {
    const stacks = [
        ["draw", "main"],
        ["draw", "main"],
        ["sort", "sort", "main"],
        ["load", "main"],
        ["load_all", "main"],
        ["draw", "main"], // a namesake, in a library
    ];
    const moduleOf = (name, at) => (name === "draw" && at === 5 ? "/libui.so" : "/game");
    const sample = (stack, at) =>
        `game 7 ${10 + at}.000000: 1 cycles:\n` +
        stack
            .map((name) => `\t${1000 + name.charCodeAt(0)} ${name} (${moduleOf(name, at)})\n`)
            .join("");
    writeFileSync(join(folder, "perf.txt"), stacks.map(sample).join("\n") + "\n");
    const sampled = await open(`${await serve("perf.txt")}#view=timeline`);
    await sampled.getByLabel("Filter events").fill("sort");
    await becomes(() => statusOf(sampled), "1 match");
    const [[, time]] = await tableOf(sampled, "Events");
    await go(sampled, { view: "timeline", time: [time - 1e6, time + 1e6] });
    await eventually(async () =>
        assert.match(
            (await tooltipAt(sampled, await pointAt(sampled, "game", 0.5, 10))).join(),
            /^sort,.*sort.*main/,
        ),
    );
    await go(sampled, {
        view: "timeline",
        panel: "statistics",
        range: [time - 1.5e9, time + 1],
        sampleSort: "name",
    });
    await becomes(
        () => tableOf(sampled, "Sample statistics"),
        [
            ["draw [game]", 1, 1],
            ["main", 0, 2],
            ["sort", 1, 1],
        ],
    );
    await go(sampled, { view: "timeline", panel: "statistics" });
    await gridOf(sampled, "Sample statistics").getByText("load", { exact: true }).dblclick();
    await becomes(() => namesOf(sampled), ["load"]);
});
