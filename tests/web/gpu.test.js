import assert from "node:assert/strict";
import { test } from "node:test";
import {
    assertNear,
    becomes,
    drawn,
    go,
    labelsOf,
    numbersOf,
    pointAt,
    shows,
    tooltipAt,
} from "./chart.js";
import { decoded, exported, goTo, painted, pixelsOf, pointOf, record } from "./gpu.js";
import { cellsOf, cutCells, eventually, open, report, serve, sh, standalone } from "./harness.js";

const SCENE = "$BUILD/gpu/scene --size 136x72 --frames 2"; // so that tiles overhang both edges
const ZONE = `#include <huddle/huddle.h>
__attribute__((constructor)) static void load(void) { HUDDLE_ZONE("Load"); }`;
sh(
    `echo '${ZONE}' | gcc -shared -fPIC -I$SOURCE/include -xc - -xnone $BUILD/libhuddle.so -Wl,-rpath,$BUILD -o zone.so`,
);
record("new.hud", 2, `env LD_PRELOAD=$PWD/zone.so ${SCENE}`);
record("old.hud", 1, SCENE);
record("whole.hud", 2, "$BUILD/gpu/passes onto-resolved"); // its pass cannot be split
record("cold.hud", 2, `${SCENE} --subpasses`, 0);
const commands = report("new.hud --table commands");
const pictures = report("new.hud --table pictures");
const draws = commands.filter(({ kind }) => kind === "draw");
const work = commands.filter(({ kind }) => /draw|dispatch|copy|clear|resolve|work/.test(kind));
const drawIn = (label) => draws.find(({ parent }) => commands[parent].name === label);
const screen = pictures.filter(
    ({ surface }) => surface === pictures.findLast(({ role }) => role === "color 0").surface,
);
const page = await open(await serve("new.hud"));
const pages = [page, await open(standalone("new.hud"))];

/** All the rows of a table, as a spreadsheet gets them. */
async function copied(page, label) {
    await page.locator(`.grid[aria-label="${label}"]`).press("Control+a");
    await page.keyboard.press("Control+c");
    const text = await page.evaluate(() => navigator.clipboard.readText());
    return text
        .split("\n")
        .slice(1, -1)
        .map((line) => line.split("\t"));
}

const cells = (...values) => values.map((value) => String(value ?? ""));
const texelOf = (bytes, { width, texel_bytes: size }, x, y) =>
    bytes.subarray((y * width + x) * size).subarray(0, size);
const differing = (a, b) =>
    [...Array(a.length / 4).keys()].filter(
        (at) => a.readUInt32LE(4 * at) !== b.readUInt32LE(4 * at),
    );

test("the list has the report's figures, and filters and ranks them", async () => {
    const columns = "gpuColumns=id,kind,isolated,children,pipelined,rolls,samples_passed";
    await go(page, columns);
    assert.deepEqual(
        (await copied(page, "GPU events")).map((row) => row.slice(1, 6).concat(row[7])),
        commands.map((row) =>
            cells(
                row.id,
                row.kind,
                row.duration_ns,
                row.children_ns,
                row.pipelined_ns,
                row.samples_passed,
            ),
        ),
    );
    await page.keyboard.press("g");
    const kinds = new Set((await copied(page, "GPU events")).map((row) => row[2]));
    assert.ok(
        kinds.has("draw") && kinds.has("label") && !kinds.has("state") && !kinds.has("barrier"),
    );
    await page.getByRole("button", { name: "Isolated", exact: true }).click();
    assert.deepEqual(
        (await copied(page, "GPU events")).map((row) => Number(row[3])),
        work.map((row) => row.duration_ns ?? 0).sort((a, b) => b - a),
    );
    await go(page, "work=1&gpuFilter=haze x100");
    assert.equal((await cellsOf(page, "GPU events")).at(-1)[1], String(drawIn("Haze x100").id));
});

test("a figure that only parents have ranks those", async () => {
    await go(page, "gpuSort=children");
    assert.deepEqual(
        (await copied(page, "GPU events")).map((row) => Number(row[3])),
        commands.flatMap((row) => row.children_ns ?? []).sort((a, b) => b - a),
    );
});

test("at the size of a laptop no column is cut, and the heat map has a legend", async () => {
    for (const pane of ["state", "figures"]) {
        await go(page, `work=1&event=${drawIn("Columns").id}&pane=${pane}`);
        await page.waitForSelector(`.grid[aria-label=${pane} i] .grid-body .grid-row`);
        assert.deepEqual(await cutCells(page, ":is(.number, :first-child)"), []);
        const overflows = (grids) => grids.some((grid) => grid.scrollWidth > grid.clientWidth);
        assert.ok(!(await page.locator(".grid:visible").evaluateAll(overflows)));
    }
    assert.ok(await page.getByText(/State changes: few/).isVisible());
    await go(page, "");
});

test("stepping either way shows the exported picture, and highlights what changed", async () => {
    const truths = screen.map((picture) => exported("new.hud", picture));
    const opaque = (bytes) => bytes.map((byte, at) => (at % 4 === 3 ? 255 : byte));
    for (const shown of pages) {
        await goTo(shown, screen.at(-1));
        for (const [key, at] of [
            ["k", -2],
            ["j", -1],
        ]) {
            await shown.keyboard.press(key);
            await painted(shown);
            assert.deepEqual(
                differing(await pixelsOf(shown, screen[0]), opaque(truths.at(at))),
                [],
            );
        }
        await shown.keyboard.press("h");
        await painted(shown);
        const dimmed = opaque(truths.at(-1).map((byte) => byte >> 1));
        const changed = differing(truths.at(-1), truths.at(-2));
        assert.ok(changed.length > 0);
        assert.deepEqual(differing(await pixelsOf(shown, screen[0]), dimmed), changed);
    }
});

test("every target looks as its PNG does", async () => {
    const lasts = new Map(pictures.map((picture) => [picture.surface, picture]));
    assert.ok(lasts.size > 6);
    for (const picture of lasts.values()) {
        await goTo(page, picture, "depthRange=0,1&stencilRange=0,255&channels=RGB");
        const truth = await decoded(page, exported("new.hud", picture, "png"));
        const shown = await pixelsOf(page, picture);
        const channels = /^R\d+_/.test(picture.format) ? 1 : 3; // red alone is shown grey
        // A canvas forgets the colour of what is transparent, and halves can round either way.
        const isOff = (byte, at) =>
            at % 4 < channels && truth[at | 3] === 255 && Math.abs(byte - truth[at]) > 1;
        assert.equal(shown.findIndex(isOff), -1, picture.format);
    }
});

test("a pixel has its exact value, and a click lists the draws that changed it", async () => {
    const [x, y] = [68, 42];
    for (const target of ["0", "depth", "stencil"]) {
        const picture = pictures.findLast(
            (row) =>
                row.target === target &&
                row.event <= drawIn("Sky").id &&
                (target !== "0" || row.texel_bytes === 4),
        );
        const all = pictures.filter(({ surface }) => surface === picture.surface);
        const texels = all.map((row) => texelOf(exported("new.hud", row), row, x, y));
        const history = all.filter((_, at) => !at || !texels[at].equals(texels[at - 1]));
        assert.ok(history.length > 1);
        const texel = texels[all.indexOf(picture)];
        for (const shown of pages) {
            await goTo(shown, picture);
            await shown.mouse.click(...(await pointOf(shown, x, y)));
            await shows(shown.locator(".gpu-pixel"), new RegExp(`^X ${x}  Y ${y} `));
            const values = [
                ...(await shown.locator(".gpu-pixel").textContent()).matchAll(/[RGBADS] (\S+)/g),
            ].map(([, value]) => Math.fround(value));
            assert.deepEqual(values, target === "depth" ? [texel.readFloatLE()] : [...texel]);
            await painted(shown);
            assert.deepEqual(
                (await copied(shown, "Pixel history")).map(([id]) => Number(id)),
                history.map(({ event }) => event),
            );
        }
    }
    await page.mouse.wheel(0, -900);
    await eventually(() => assert.ok(numbersOf(page, "zoom")[0] > 2));
    await shows(page.locator(".gpu-pixel"), new RegExp(`^X ${x}  Y ${y} `));
});

test("state and shaders are those of the report and the module", async () => {
    const { id } = drawIn("Haze x100");
    const expected = report(`new.hud --table state --event ${id}`).map(({ key, value, status }) =>
        cells(key, value, status === "kept" ? "" : status),
    );
    for (const shown of pages) {
        await go(shown, `event=${id}&pane=state`);
        await eventually(async () =>
            assert.deepEqual(
                (await copied(shown, "State"))
                    .map((row) => row.map((cell) => cell.replace(/^'/, "")))
                    .sort(),
                expected.sort(),
            ),
        );
        await shown.keyboard.press("v");
        const source = sh("cat $PROGRAMS/gpu/shaders/haze.frag").trim();
        await eventually(async () =>
            assert.ok((await shown.locator(".gpu-text").textContent()).endsWith(source)),
        );
        await shown.getByRole("button", { name: "SPIR-V" }).click();
        await shows(shown.locator(".gpu-text"), /OpEntryPoint Fragment|install spirv-tools/);
    }
});

test("the timeline follows GPU time, selects and focuses, and has the threads beside their zones", async () => {
    const times = work.map((row) => row.duration_ns ?? 0);
    const longest = times.indexOf(Math.max(...times));
    const sum = (some) => some.reduce((sum, time) => sum + time, 0);
    const middle = sum(times.slice(0, longest)) + times[longest] / 2;
    await go(page, "gpuClosed=events&chartHeight=70");
    const share = middle / sum(times);
    const point = await pointAt(page, "Events", share, 10);
    await page.mouse.click(...point, { button: "right" });
    await page.getByRole("menuitem", { name: "Focus on this event" }).click();
    await eventually(() => {
        const [from, to] = numbersOf(page, "gpuTime");
        assertNear((from + to) / 2, middle, times[longest] / 10 + 1);
        assert.deepEqual(numbersOf(page, "event"), [work[longest].id]);
    });
    assert.equal(
        await page.locator("[aria-selected=true] > .number").first().textContent(),
        String(work[longest].id),
    );

    const haze = drawIn("Haze x1");
    await go(page, `gpuClosed=events&chartHeight=70&event=${haze.id}`);
    await page.keyboard.press("f");
    assert.ok(
        (await tooltipAt(page, await pointAt(page, "Context rolls (estimate)", 0.5, 10))).includes(
            "shaders",
        ),
    );
    const counts = Object.fromEntries(await labelsOf(page));
    assert.equal(Number(counts.shaders), commands[0].shaders_changes);

    await page.keyboard.press("m");
    await drawn(page);
    await eventually(async () =>
        assert.deepEqual(
            (await labelsOf(page)).map(([, id]) => Number(id)),
            [haze.thread],
        ),
    );
    assert.equal(report("new.hud --table zones")[0].zone, "Load");
});

test("two captures are compared by their figures and their pixels", async () => {
    const both = await open(await serve("old.hud", "new.hud"));
    const before = report("old.hud --table commands");
    const [, , ...frame] = (await copied(both, "GPU events"))[0];
    assert.deepEqual(
        frame,
        cells(
            commands[0].duration_ns,
            before[0].duration_ns,
            commands[0].duration_ns - before[0].duration_ns,
        ),
    );
    const [now, old] = ["new.hud", "old.hud"].map((capture) =>
        exported(capture, { event: 0, target: 0 }),
    );
    await goTo(both, screen.at(-1), "differences=1");
    const count = differing(now, old).length.toLocaleString("en-US");
    await shows(both.locator(".gpu-picture [role=status]"), new RegExp(`^${count} pixels differ`));
    assert.notEqual(count, "0");

    await go(both, "gpuColumns=isolated");
    const changes = work.map(({ id }) => commands[id].duration_ns - before[id].duration_ns);
    for (const sign of [-1, 1]) {
        await both.getByRole("button", { name: "Δ isolated" }).click();
        assert.deepEqual(
            (await copied(both, "GPU events")).map((row) => Number(row[3])),
            changes.sort((a, b) => sign * (a - b)),
        );
    }

    const changed = commands.filter((row) => row.arguments !== before[row.id].arguments);
    await go(both, `event=${changed[0].id}`);
    assert.deepEqual(
        (await copied(both, "GPU events")).flatMap(([name, id]) =>
            name.startsWith("(changed)") ? Number(id) : [],
        ),
        changed.map(({ id }) => id),
    );
    await shows(both.locator(".gpu-note"), /Changed: .+ → .+/);
});

test("an edited shader differs between two captures, though it has the same number", async () => {
    sh("cp $BUILD/gpu/scene $BUILD/gpu/*.spv .");
    sh("spirv-opt --strip-debug $BUILD/gpu/haze.frag.spv -o haze.frag.spv");
    record("edited.hud", 2, SCENE.replace("$BUILD/gpu", "."), 0);
    const both = await open(await serve("edited.hud", "new.hud"));
    await go(both, `event=${drawIn("Haze x100").id}&pane=state&stateFilter=shaders.`);
    await becomes(
        async () => (await copied(both, "State")).filter(([, , old]) => old).map(([key]) => key),
        ["shaders.fragment"],
    );
});

test("a pass that could not be split has no pictures of its draws", async () => {
    const whole = await open(await serve("whole.hud"));
    const events = report("whole.hud");
    const status = whole.locator(".gpu-picture [role=status]");
    await go(whole, `event=${events.find(({ kind }) => kind === "pass").id}`);
    await shows(status, /^Samples/);
    await go(whole, `event=${events.find(({ kind }) => kind === "draw").id}`);
    await shows(status, /^There is no picture/);
});

test("subpasses' targets each have a button, and cold times their shares", async () => {
    const cold = await open(await serve("cold.hud"));
    const { event, role, image } = report("cold.hud --table pictures").find(({ layer }) => layer);
    await go(cold, `event=${event}`);
    await cold.getByRole("button", { name: `${role} layer 1` }).click();
    const status = cold.locator(".gpu-picture [role=status]");
    await eventually(async () => assert.ok((await status.textContent()).includes(image)));

    const events = report("cold.hud");
    await go(cold, "gpuSort=isolated&gpuColumns=isolated");
    const share = await cold
        .locator('.grid[aria-label="GPU events"] .grid-body .number')
        .first()
        .evaluate((cell) => parseFloat(cell.style.getPropertyValue("--share")));
    const longest = Math.max(...events.map((row) => row.duration_ns));
    assertNear(share, (100 * longest) / events[0].children_ns, 0.01);
});

test("a time that one capture did not measure has no change", async () => {
    const both = await open(await serve("cold.hud", "new.hud"));
    assert.deepEqual(
        (await copied(both, "GPU events"))[0].slice(2),
        cells(commands[0].duration_ns, null, null),
    );
    await shows(both.locator(".notices"), /One frame ran once, cold/);
    await go(both, `event=${drawIn("Sky").id}&old=1`);
    await shows(both.locator(".gpu-picture [role=status]"), /^Only the second capture/);
});

test("Fit gives the range back, and Diff needs two captures", async () => {
    const bounds = () =>
        page.locator(".gpu-picture input").evaluateAll((all) => all.map(({ value }) => value));
    const stencil = pictures.findLast(({ role }) => role === "stencil");
    await goTo(page, stencil);
    await page.keyboard.press("r");
    await becomes(bounds, ["0", "255"]);
    await goTo(page, screen.at(-1), "differences=1&highlight=1");
    await shows(page.locator(".gpu-picture [role=status]"), /^[\d,]+ pixels changed/);
});

test("texels of every kind of number read exactly", async () => {
    const cases = [
        ["snorm", 8, 8, [0, 0x80], "-128 (-1.000)"],
        ["sint", 0, 16, [0xfd, 0xff], "-3"],
        ["uint", 0, 32, [255, 255, 255, 255], "4294967295"],
        ["sint", 0, 64, [1, 0, 0, 0, 0, 0, 0, 0x80], "-9223372036854775807"],
        ["unorm", 30, 2, [0, 0, 0, 0x80], "2 (0.7)"],
        ["unorm", 0, 24, [0, 0, 0x80, 0xab], "8388608 (0.50000003)"],
        ["sfloat", 0, 16, [0xff, 0xfb], "-65504"],
        ["sfloat", 0, 16, [0, 0x80], "-0"],
        ["sfloat", 0, 16, [1, 0x7c], "NaN"],
        ["sfloat", 0, 32, [0xcd, 0xcc, 0xcc, 0x3d], "0.1"],
        ["ufloat", 11, 11, [0, 0, 0x1f, 0], "1.5"],
        ["ufloat", 22, 10, [0, 0, 0, 0xf8], "Infinity"],
    ];
    const texts = await page.evaluate(async (cases) => {
        const { describeTexel } = await import("huddle/gpu/gpu_texels.js");
        return cases.map(([number, shift, bits, texel]) =>
            describeTexel({ channels: [{ letter: "R", shift, bits, number }] }, texel),
        );
    }, cases);
    assert.deepEqual(
        texts,
        cases.map((row) => `R ${row.at(-1)}`),
    );
});

test("without a frame, it says how to record one", async () => {
    sh("echo main 1 > stacks");
    await shows(
        (await open(`${standalone("stacks", "stacks.html")}#view=gpu`)).locator(".gpu-view code"),
        /--mode gpu/,
    );
});
