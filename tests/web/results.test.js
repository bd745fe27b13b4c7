// The results view, against what `compare`, `trial` and `optimize` print.
import assert from "node:assert/strict";
import { test } from "node:test";
import { folder, open, serve, sh, standalone } from "./harness.js";

const rowsOf = (page, title) =>
    page
        .getByRole("table", { name: title })
        .getByRole("row")
        .evaluateAll((rows) =>
            rows
                .slice(1)
                .map((row) => [...row.children].map((cell) => cell.textContent).filter(Boolean)),
        );
const interval = ({ ratio, low, high }) =>
    `${ratio.toFixed(3)} ${low.toFixed(3)} to ${high.toFixed(3)}`;

test("compare shows each run, as a page and from its JSON", async () => {
    const commands = ["echo 1$(($$ % 10))0", "echo 3$(($$ % 10))0 # <b>"];
    sh(
        `huddle compare --metric 'pattern:([0-9]+)' --format json --keep-arguments --html compare.html '${commands.join("' '")}' > saved`,
    );
    const {
        results: [result],
        rounds,
    } = JSON.parse(sh("cat saved"));
    const { runs, typical } = result.metrics.printed;
    assert.equal(runs.length, rounds);
    sh("iconv -t UTF-16 saved > wide");
    for (const url of [`file://${folder}/compare.html`, await serve("wide")]) {
        const page = await open(url);
        assert.deepEqual((await rowsOf(page, "Printed number"))[1], [
            `B: ${commands[1]}`,
            String(Number(typical.toPrecision(5))),
            interval(result),
            "slower",
        ]);
        await page.keyboard.press("ArrowDown");
        await page.keyboard.press("ArrowDown");
        for (const [i, run] of runs.entries()) {
            assert.equal(
                await page.getByRole("tooltip").textContent(),
                `${run}Run ${i + 1} of ${rounds}`,
            );
            await page.keyboard.press("ArrowRight");
        }
    }
    sh(`jq '.stayed_warm = ["libc.so.6"] | .files_unknown = true' saved > warm`);
    const notes = (await open(await serve("warm"))).getByRole("note");
    assert.match(await notes.nth(0).textContent(), /^Without ptrace.*stayed warm/);
    assert.match(await notes.nth(1).textContent(), /stayed warm.*libc.so.6/);
    assert.throws(
        () => sh("head -c 200 saved > cut && huddle view cut --html cut.html"),
        /cut:\d+: the JSON is damaged/,
    );
});

test("trial shows each variant", async () => {
    const trial = JSON.parse(
        sh(`mkdir trial && cd trial && huddle trial --build 'gcc -O2 $PROGRAMS/interpreter.c -o app' --compiler gcc \\
            --variant pgo --train ./app --test './app > /dev/null; wc -c < app' --metric 'pattern:([0-9]+)' \\
            --layouts 1 --budget 1ms --format json --html ../trial.html`),
    );
    assert.deepEqual(
        trial.results.map(({ runs }) => runs.length),
        [trial.rounds, trial.rounds],
    );
    const rows = await rowsOf(await open(`file://${folder}/trial.html`), "Printed number");
    assert.deepEqual(
        rows.map((row) => [row[0], Number(row[1]), row.at(-1).split(" ")[0]]),
        trial.results.map((each) => [
            `${each.compiler} ${each.variant}`,
            each.median,
            each.verdict,
        ]),
    );
});

test("optimize leaves a page of the layout and of its table", async () => {
    const said =
        sh(`export XDG_STATE_HOME=$PWD/state && mkdir app && cd app && $PROGRAMS/generate 1024 > app.c &&
        echo 'int kept[9] = {1}; __attribute__((constructor)) void keep(void) { kept[0]++; }' >> app.c &&
        printf 'CFLAGS = -ffunction-sections\\napp: app.o\\n' > Makefile && make -s && cp app original &&
        huddle optimize --goal startup --margin 25 --budget 12 --link-once --build make -o orders -- ./app 2>&1`);
    assert.match(said, /open orders\/app.layout.html/);
    const page = await open(`file://${folder}/app/orders/app.layout.html`);
    const before = said.match(/spread over (\d+) pages/)[1];
    assert.match(
        await page.getByRole("group", { name: "Before" }).textContent(),
        new RegExp(`recorded${before} pages`),
    );
    assert.match(
        await page.getByRole("group", { name: "After" }).textContent(),
        /as relinked.*fewer/,
    );

    // The original is no longer at its path.
    await page.getByLabel("Find functions").fill("kept");
    await page.getByRole("application").press("d");
    const addresses = ["original", "app"].map(
        (file) => `0x${parseInt(sh(`nm app/${file} | grep ' kept$'`), 16).toString(16)}`,
    );
    assert.deepEqual(
        await page.getByRole("row", { name: /^kept/ }).getByRole("cell").allTextContents(),
        ["kept", "keep", "36 B", ...addresses],
    );

    await page.getByRole("tab", { name: "Results" }).click();
    await page.waitForSelector(".results");
    const techniques = await rowsOf(page, "Techniques");
    assert.deepEqual(techniques[0].slice(0, 2), ["functions", "applied"]);
    for (const [name, state] of techniques)
        assert.match(said, new RegExp(`^ *${name} +${state}`, "m"));
    const line = said.match(/^ *functions +applied.*/m)[0];
    assert.equal(techniques[0].join(" "), line.trim().split(/ +/).join(" "));
    const [old, now] = await rowsOf(page, "Peak RSS");
    const printed = said
        .match(/Peak RSS +(.*)/)[1]
        .split(/ +/)
        .join(" ");
    assert.equal([old[1], ...now.slice(1)].join(" "), printed);
});

test("a relink that optimize does not keep claims no gain on its page", async () => {
    const said =
        sh(`export XDG_STATE_HOME=$PWD/state && mkdir lost && cd lost && $PROGRAMS/generate 256 > app.c &&
        printf 'CFLAGS = -ffunction-sections\\napp: app.o\\n' > Makefile &&
        huddle optimize --goal startup --budget 1ms --link-once --build make -- ./app 2>&1`);
    assert.match(said, /The original is restored[^]*open .*app.layout.html/);
    const page = await open(`file://${folder}/lost/app.layout.html`);
    const after = await page.getByRole("group", { name: "After" }).textContent();
    assert.match(after, /the original is back.*not kept$/);
    assert.doesNotMatch(after, /fewer/);
    assert.match(await page.textContent(".notices"), /The relink was not kept: \w+/);
    await page.getByRole("tab", { name: "Results" }).click();
    await page.getByRole("table", { name: "Peak RSS" }).waitFor();
});

test("techniques are shown with their price, even if nothing was timed", async () => {
    const techniques = [
        { name: "data", state: "applied", reason: "<b>", saved_bytes: 2500000, share: 0.25 },
        { name: "no-pie", state: "offered", reason: "proven", saved_bytes: 8192, price: "no ASLR" },
    ];
    sh(`echo '${JSON.stringify({ kept: false, results: [], techniques })}' > untimed.json`);
    const page = await open(`${standalone("untimed.json")}#view=results`);
    assert.deepEqual(await rowsOf(page, "Techniques"), [
        ["data", "applied", "2.50 MB", "25%", "<b>"],
        ["no-pie", "offered", "8.19 kB", "proven", "no ASLR"],
    ]);
});
