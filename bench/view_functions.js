// Opens `huddle view ARGUMENTS` in Chromium. Prints a label, a figure and any target on each line.
import { execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** Runs in the page. Each time lasts until the result has been painted. */
async function measure() {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const timesOf = async (items, act) => {
        const times = [];
        for (const item of items) {
            const start = performance.now();
            act(item);
            await frame();
            times.push(performance.now() - start);
        }
        return times.sort((a, b) => a - b);
    };
    const longest = async (items, act) => (await timesOf(items, act)).at(-1);
    const table = document.querySelector('.grid[aria-label="Functions"]');
    const filter = document.querySelector(".functions-view input");
    const type = (text) => {
        filter.value = text;
        filter.dispatchEvent(new Event("input"));
    };
    const sort = (column) => table.querySelectorAll(".grid-head button")[column].click();
    const words = "sema template";
    const typed = [...words].map((_, at) => words.slice(0, at + 1));
    const steps = Array.from({ length: 200 }, (_, at) =>
        at < 100 ? 120 : table.scrollHeight / 101,
    );
    await frame();
    const scrolls = await timesOf(steps, (step) => (table.scrollTop += step));
    return [
        ["functions", table.ariaRowCount - 1],
        ["median frame while scrolling, ms", scrolls[scrolls.length / 2]],
        ["longest frame while scrolling, ms", scrolls.at(-1), 50],
        ["slowest keystroke in the filter, ms", await longest([...typed, ""], type), 150],
        ["slowest sort by a number, ms", await longest([1, 2, 3, 4], sort), 300],
        ["slowest sort by name, ms", await longest([0, 0], sort), 1000],
    ];
}

const executablePath =
    process.env.CHROMIUM ?? execSync("command -v chromium", { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
const start = performance.now();
const server = spawn("huddle", ["view", ...process.argv.slice(2)], {
    stdio: ["ignore", "pipe", "inherit"],
});
try {
    const [url] = await once(createInterface(server.stdout), "line", {
        signal: AbortSignal.timeout(60000),
    });
    const served = performance.now();
    await page.goto(url);
    await page.waitForSelector(".functions-view .grid-body .grid-row");
    const figures = [
        ["seconds to read the profile", (served - start) / 1000],
        ["seconds from there to the first table", (performance.now() - served) / 1000, 3],
        ...(await page.evaluate(measure)),
    ];
    for (const figure of figures) console.log(figure.join("\t"));
} finally {
    server.kill("SIGINT");
    await browser.close();
}
