// speedscope's own import code, out of the bundle that it ships for browsers.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const folder = join(
    dirname(createRequire(import.meta.url).resolve("speedscope/package.json")),
    "dist/release",
);

// The bundle exports nothing. It is run up to where it loads its importers, in a blank page.
function loadImporters(warn) {
    const name = readdirSync(folder).find((file) => /^speedscope-.*\.js$/.test(file));
    const bundle = readFileSync(join(folder, name), "utf8");
    const [, holder] = /\(([\w$]+),\{importFromFileSystemDirectoryEntry:/.exec(bundle);
    const load = new RegExp(
        String.raw`var [\w$]+=(Promise\.resolve\(\)\.then\(\(\)=>\([\w$]+\(\),${holder}\)\));`,
    ).exec(bundle);
    const start = bundle.slice(0, load.index).replace("(()=>{", "return (()=>{");
    const blank = new Proxy(() => {}, {
        get: (_, key) => (key === Symbol.toPrimitive ? () => "" : blank),
        apply: () => blank,
    });
    const location = { hash: "", protocol: "file:" };
    const run = new Function(
        "window",
        "document",
        "matchMedia",
        "console",
        `${start};return ${load[1]}})()`,
    );
    return run({ location, localStorage: {}, TextDecoder }, blank, blank, { log() {}, warn });
}

// Yields an object for each call, as the time order view has it.
export async function* readWithSpeedscope(file) {
    const importers = await loadImporters((warning) => {
        assert.match(warning, /unfinished|began_earlier/); // it tells frames apart by arguments
    });
    const bytes = new Uint8Array(readFileSync(file));
    const group = await importers.importProfilesFromArrayBuffer(file, bytes.buffer);
    for (const profile of group.profiles) {
        const scale = profile.getWeightUnit() === "microseconds" ? 1000 : 1;
        const [open, rows] = [[], []];
        profile.forEachCall(
            (node) => open.push(node.frame.name),
            (node) => {
                const self = Math.round(node.getSelfWeight() * scale);
                rows.push({ track: profile.getName(), path: open.join("/"), self });
                open.pop();
            },
        );
        yield* rows;
    }
}
