import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
    cellsOf,
    cutCells,
    eventually,
    folder,
    open,
    report,
    serve,
    sh,
    standalone,
} from "./harness.js";

const HTML = `<img src=x onerror="alert('x')"></script>`;
const write = (name, lines) => writeFileSync(join(folder, name), `${lines.join("\n")}\n`, "latin1");
write("new.folded", [
    "main;_ZN4game4drawEi;blend 50",
    "main;load;blend 10",
    "main;load 20",
    `main;${HTML} 15`,
    "main;bad\xff 5",
]);
write("old.folded", [
    "main;_ZN4game4drawEi;blend 10",
    "main;load;blend 10",
    "main;load 80",
    "main;gone 30",
]);

const shows = (page, label, expected, pick = (cells) => cells) =>
    eventually(async () => assert.deepEqual((await cellsOf(page, label)).map(pick), expected));
const headings = (page) =>
    page.locator('[aria-label="Functions"].grid [role=columnheader]').allTextContents();
const cell = (page, label, name) =>
    page.locator(`.grid[aria-label="${label}"]`).getByText(name, { exact: true });
const number = (text) => Number(text.replaceAll(",", ""));

/** A point in the flame graph: a share of its width, and a depth. */
async function pointAt(page, share, depth) {
    const { x, y, width } = await page.locator(".flame canvas").boundingBox();
    return [x + share * width, y + depth * 19 + 9];
}

function hovers(page, share, depth, expected) {
    return eventually(async () => {
        await page.mouse.move(...(await pointAt(page, share, depth)));
        assert.deepEqual(
            (await page.locator(".tooltip div").allTextContents()).slice(0, expected.length),
            expected,
        );
    });
}

function pixelAt(page, share, depth) {
    return page
        .locator(".flame canvas")
        .evaluate(
            (canvas, [share, depth]) => [
                ...canvas.getContext("2d").getImageData(share * canvas.width, depth * 19 + 9, 1, 1)
                    .data,
            ],
            [share, depth],
        );
}

test("a capture of calls has the report's figures, and only its own columns", async () => {
    sh(
        "c++ -O1 $SOURCE/examples/dispatch/*.cpp -o calls && huddle record --mode calls -o calls.hud -- ./calls skewed 1",
    );
    const page = await open(await serve("calls.hud"));
    assert.deepEqual((await headings(page)).slice(0, 4), [
        "Function",
        "Calls",
        "First call",
        "Size",
    ]);
    const [top] = report("calls.hud").sort((a, b) => b.calls - a.calls || a.first - b.first);
    const rows = await cellsOf(page, "Functions");
    const row = rows.find(([name]) => name === sh(`c++filt ${top.function}`).trim());
    assert.deepEqual(row.slice(1, 3).map(number), [top.calls, top.first]);
    assert.equal(number(rows[0][1]), top.calls);
    const callers = await cellsOf(page, "Callers");
    assert.equal(
        callers.reduce((sum, [, calls]) => sum + number(calls), 0),
        top.calls,
    );
    assert.match(await page.textContent(".functions-view .empty"), /--mode samples/);
    await page.getByLabel("Filter", { exact: true }).fill(top.function);
    await shows(page, "Functions", [row]);
    await page.getByRole("tab", { name: "Layout" }).click();
    await page.waitForSelector(".layout-maps");
    await page.getByLabel("Find functions").fill(top.function);
    await page.keyboard.press("Enter");
    await page.keyboard.press("n");
    const title = row[0].replace(/\(.*/, "");
    const rank = page.locator(`.layout-details td[title="${title}"] + td`);
    assert.equal(number(await rank.textContent()), top.first);
    for (const [key, view, command] of [
        ["3", "timeline", /--mode zones --/],
        ["4", "memory", /--heap/],
        ["5", "results", /huddle compare/],
    ]) {
        await page.keyboard.press(key);
        assert.match(await page.textContent(`.${view}-view .empty code`), command);
    }
    await page.close();
});

test("stacks are sorted, filtered, followed and zoomed, and the URL restores it all", async () => {
    const page = await open(await serve("new.folded"));
    await shows(page, "Functions", [
        ["blend", "60.0%", "60", "60.0%", "60"],
        ["load", "20.0%", "20", "30.0%", "30"],
        [HTML, "15.0%", "15", "15.0%", "15"],
        ["bad\ufffd", "5.0%", "5", "5.0%", "5"],
        ["main", "", "", "100.0%", "100"],
        ["game::draw(int)", "", "", "50.0%", "50"],
    ]);
    await shows(page, "Callers", [
        ["game::draw(int)", "50"],
        ["load", "10"],
    ]);
    await cell(page, "Callers", "load").dblclick();
    await shows(page, "Callers", [["main", "30"]]);
    await shows(page, "Callees", [["blend", "10"]]);
    await page.keyboard.press("Backspace");
    await shows(page, "Callees", []);

    await hovers(page, 0.9, 2, [HTML, "Total: 15 samples (15.0%)"]);
    await page.focus(".flame");
    for (const key of ["ArrowDown", "ArrowDown", "ArrowRight", "Enter"])
        await page.keyboard.press(key);
    await hovers(page, 0.9, 2, ["load", "Total: 30 samples (30.0%)", "Self: 20 samples (20.0%)"]);
    await page.getByRole("button", { name: "Function", exact: true }).click();
    await page.keyboard.press("/");
    await page.keyboard.type("D b");
    await eventually(() => assert.match(page.url(), /D\+b/));

    await page.reload();
    await shows(page, "Functions", ["bad\ufffd", "blend"], ([name]) => name);
    await shows(page, "Callers", [["main", "5"]]);
    assert.equal(await page.textContent(".matched"), "65.0% matches the filter");
    await hovers(page, 0.9, 2, ["load"]);
    assert.equal((await pixelAt(page, 0.3, 3))[3], 255);
    assert.ok((await pixelAt(page, 0.9, 2))[3] < 100, "what does not match is faded");
    await page.mouse.click(...(await pointAt(page, 0.5, 0)));
    await hovers(page, 0.9, 2, [HTML]);
    await page.close();
});

test("the callers follow the filter and the order, and Back retraces each step", async () => {
    const page = await open(await serve("new.folded"));
    const isOn = (name) =>
        eventually(async () => {
            assert.equal(await page.textContent(".functions-view aside h2"), name);
            const row = page.locator('[aria-label="Functions"] .grid-row[aria-selected=true]');
            assert.equal(await row.locator("div").first().textContent(), name);
        });
    await cell(page, "Functions", "load").click();
    await page.getByLabel("Filter", { exact: true }).fill("_ZN4game4drawEi");
    await isOn("game::draw(int)");
    await shows(page, "Callees", [["blend", "50"]]);
    await page.getByLabel("Filter", { exact: true }).fill("nothing");
    await shows(page, "Callees", []);
    await page.getByLabel("Filter", { exact: true }).fill("");
    await cell(page, "Functions", "load").click();
    await page.getByRole("button", { name: "Total", exact: true }).click();
    await isOn("main");

    await cell(page, "Functions", "blend").click();
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await isOn("load");
    await page.getByRole("tab", { name: "Memory" }).click();
    await page.goBack();
    await page.waitForSelector(".functions-view:visible");
    for (const name of ["blend", "main", "load"]) {
        await page.goBack();
        await isOn(name);
    }
    await page.goForward();
    await isOn("main");
    await page.close();
});

test("a large count is whole, and the flame graph goes to a deep selection", async () => {
    const stack = Array.from({ length: 60 }, (_, i) => `level${i}`).join(";");
    write("deep.folded", [`${stack} 123456789012345`]);
    const page = await open(await serve("deep.folded"));
    assert.equal((await cellsOf(page, "Functions"))[0][2], "123,456,789,012,345");
    assert.deepEqual(await cutCells(page, ".number"), []);
    await hovers(page, 0.5, 0, ["All"]);
    await page.getByLabel("Filter", { exact: true }).fill("level45");
    const top = await page.locator(".flame").evaluate(({ scrollTop }) => scrollTop);
    assert.ok(top > 0);
    await hovers(page, 0.5, 46 - top / 19, ["level45"]);
    await page.close();
});

test("a standalone page compares two profiles, in both themes", async () => {
    const page = await open(standalone("old.folded new.folded"));
    await shows(
        page,
        "Functions",
        [
            ["load", "80", "20", "−60", ""],
            ["blend", "20", "60", "+40", ""],
            ["gone", "30", "", "−30", "old"],
            [HTML, "", "15", "+15", "new"],
            ["bad\ufffd", "", "5", "+5", "new"],
            ["main", "", "", "", ""],
            ["game::draw(int)", "", "", "", ""],
        ],
        (cells) => [...cells.slice(0, 4), cells[7]],
    );
    for (const order of [
        ["+40", "+15", "+5", "", "", "−30", "−60"],
        ["−60", "−30", "", "", "+5", "+15", "+40"],
        ["−60", "+40", "−30", "+15", "+5", "", ""],
    ]) {
        await page.getByRole("button", { name: "Δ self" }).click();
        await shows(page, "Functions", order, (cells) => cells[3]);
    }
    await hovers(page, 0.25, 2, ["load", "Total: 90 → 30 samples (−66.7%)"]);
    let before;
    for (let theme = 0; theme < 2; theme++) {
        before = await eventually(async () => {
            const [less, more] = [await pixelAt(page, 0.25, 2), await pixelAt(page, 0.7, 2)];
            assert.ok(less[2] > less[0] && more[0] > more[2], "less is blue, and more is orange");
            assert.notDeepEqual(less, before);
            return less;
        });
        await page.keyboard.press("t");
    }
    await page.getByLabel("Colours").selectOption("share");
    await page.getByRole("button", { name: "Full height" }).click();
    await eventually(async () =>
        assert.ok((await page.locator(".flame").boundingBox()).height > 600),
    );
    const grey = await pixelAt(page, 0.5, 1);
    assert.ok(Math.abs(grey[0] - grey[2]) < 30, "main has all of both");
    await page.getByLabel("Widths").selectOption("old");
    await hovers(page, 0.9, 2, ["gone"]);
    assert.equal(await page.locator(".notices p:visible, img").count(), 0);
    await page.close();
});

test("a standalone page keeps the heaviest of a large profile, and says so", async () => {
    write(
        "large.folded",
        Array.from({ length: 25000 }, (_, i) => `main;f${i} ${i + 1}`),
    );
    const page = await open(standalone("large.folded"));
    assert.match(await page.textContent(".notices"), /lightest 5,001 functions, 5,001 pairs/);
    assert.equal((await cellsOf(page, "Functions"))[0][0], "f24999");
    await page.focus('.grid[aria-label="Functions"]');
    await page.keyboard.press("End");
    await eventually(async () =>
        assert.equal((await cellsOf(page, "Functions")).at(-2)[0], "f5001"),
    );
    await eventually(() => assert.match(page.url(), /function=main/));
    await page.reload();
    await cell(page, "Functions", "f5001").waitFor();

    assert.equal(await page.textContent(".count"), "20,000 functions, and 5,001 left out");
    await page.getByText("Callees (25,000)").waitFor();
    await page.locator('.grid[aria-label="Callees"]').press("End");
    await eventually(async () =>
        assert.deepEqual((await cellsOf(page, "Callees")).at(-1), [
            "5,001 left out of this page",
            ((5001 * 5002) / 2).toLocaleString("en-US"),
        ]),
    );
    // Every stack has an f, and those that are left out weigh 4.0%.
    await page.getByLabel("Filter", { exact: true }).fill("f");
    assert.match(await page.textContent(".matched"), /^96.0% to 100.0% matches/);
    await page.getByLabel("Filter", { exact: true }).fill("main");
    assert.equal(await page.textContent(".matched"), "100.0% matches the filter");
    await page.close();
});

test("a weight keeps its unit, and two units are not compared in silence", async () => {
    const sample = (weight, event) => [`app 1 1.5: ${weight} ${event}:`, "\t10 draw (/app)", ""];
    write("cycles.perf", sample(10128556, "cycles"));
    write("faults.perf", sample(4096, "page-faults"));
    write("clock.perf", sample(10128556, "cpu-clock"));
    write("halves.folded", ["draw 1.25"]);
    let page;
    for (const [inputs, self, whole] of [
        ["cycles.perf", "10,128,556", "10,128,556 cycles"],
        ["faults.perf", "4,096", "4,096 page-faults"],
        ["halves.folded", "1.25", "1.25 samples"],
        ["clock.perf cycles.perf", "1", "1 → 1 samples"],
    ]) {
        if (page) {
            standalone(inputs);
            await page.reload();
        } else page = await open(standalone(inputs));
        await shows(page, "Functions", [self], (cells) => cells[2]);
        assert.equal(await page.textContent(".whole"), `In all: ${whole}`);
    }
    assert.match(
        await page.textContent(".notices"),
        /clock.perf is in ns, and cycles.perf in cycles/,
    );
    await page.close();
});

test("a profile with the costs of calls has totals, though it has no stacks", async () => {
    write("calls.callgrind", [
        "events: Ir",
        "fn=main",
        "1 15",
        "cfn=draw",
        "calls=2 1",
        "1 85",
        "fn=draw",
        "1 85",
    ]);
    const page = await open(`${standalone("calls.callgrind")}#view=functions&functionFilter=main`);
    await shows(page, "Functions", [["15", "100"]], (cells) => [cells[2], cells[4]]);
    await hovers(page, 0.95, 1, ["main", "Self: 15 Ir (15.0%)"]);
    await page.close();
});

test("zones stand in for functions, and are compared like them", async () => {
    sh("cc -I$SOURCE/include $PROGRAMS/timed.c $BUILD/libhuddle.a -o timed");
    sh("huddle record --mode zones -o timed.hud -- ./timed 5 100");
    const page = await open(
        `${await serve("timed.hud")}#view=functions&function=tick&functionSort=name`,
    );
    const zones = report("timed.hud --table zones").map(({ zone, count }) => [
        zone.split("/").at(-1),
        String(count),
    ]);
    await shows(page, "Functions", zones.sort(), (cells) => [cells[0], cells[5]]);
    await shows(page, "Callees", ["physics", "strings"], ([name]) => name);
    await hovers(page, 0.5, 0, ["All"]);

    sh("huddle record --mode zones -o longer.hud -- ./timed 5 100 tick tick tick");
    const both = await open(`${await serve("timed.hud", "longer.hud")}#functionFilter=tick`);
    await shows(both, "Functions", [["4", "7", "+3"]], (cells) => cells.slice(7, 10));
    await hovers(both, 0.5, 0, ["All"]);
    assert.match(await both.textContent(".tooltip"), /→/);
    await both.close();
    await page.close();
});
