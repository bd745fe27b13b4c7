// node read.js perfetto|chrome|speedscope|pprof FILE: what that reader finds, as a JSON array.
import { readFileSync } from "node:fs";
import process from "node:process";
import { gunzipSync } from "node:zlib";
import { Profile } from "pprof-format";
import { readWithSpeedscope } from "./speedscope.js";
import { readTimeline } from "./timeline.js";

// Yields each sample's path, and its value under each type's name.
function* readPprof(file) {
    const profile = Profile.decode(gunzipSync(readFileSync(file)));
    const text = (index) => profile.stringTable.strings[index];
    const functions = new Map(profile.function.map(({ id, name }) => [id, text(name)]));
    const names = new Map(
        profile.location.map(({ id, line }) => [id, functions.get(line[0].functionId)]),
    );
    for (const { locationId, value } of profile.sample) {
        const values = profile.sampleType.map(({ type }, i) => [text(type), Number(value[i])]);
        const path = locationId
            .map((id) => names.get(id))
            .reverse()
            .join("/");
        yield { path, ...Object.fromEntries(values) };
    }
}

const [reader, file] = process.argv.slice(2);
const readers = { pprof: readPprof, speedscope: readWithSpeedscope };
const rows = [];
for await (const row of readers[reader]?.(file) ?? readTimeline(reader, file)) rows.push(row);
console.log(JSON.stringify(rows));
