// Perfetto's and Chrome's traces as one list of events. It fails on what a viewer would reject.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import protobuf from "protobufjs";

// A track is { process, name, tid }, and the events on it have a phase as in Chrome's JSON.
function* perfettoEvents(bytes) {
    const schema = fileURLToPath(new URL("perfetto.proto", import.meta.url));
    const Trace = protobuf.loadSync(schema).lookupType("Trace");
    const { packet } = Trace.toObject(Trace.decode(bytes), { longs: Number });
    assert.equal(packet[0].sequenceFlags, 1);
    const [tracks, categories, names] = [new Map(), new Map(), new Map()];
    const known = (map, key) => map.get(key) ?? assert.fail(`${key} is used before it is defined`);
    for (const { trackDescriptor: track, trackEvent: event, internedData, ...rest } of packet) {
        assert.equal(rest.trustedPacketSequenceId, 1);
        internedData?.eventCategories?.forEach(({ iid, name }) => categories.set(iid, name));
        internedData?.eventNames?.forEach(({ iid, name }) => names.set(iid, name));
        if (track) {
            assert(!tracks.has(track.uuid));
            tracks.set(track.uuid, {
                process: track.process?.processName ?? known(tracks, track.parentUuid).process,
                name: track.thread?.threadName ?? track.name,
                tid: track.thread?.tid,
                isCounter: "counter" in track,
            });
        } else if (event) {
            assert.equal(rest.sequenceFlags, 2);
            assert.equal(known(tracks, event.trackUuid).isCounter, event.type === 4);
            yield {
                track: known(tracks, event.trackUuid),
                phase: " BEiC"[event.type],
                time: rest.timestamp,
                name: event.nameIid ? known(names, event.nameIid) : event.name,
                category: event.categoryIids && known(categories, event.categoryIids[0]),
                remarks: event.debugAnnotations?.filter((a) => a.boolValue).map((a) => a.name),
                value: event.doubleCounterValue,
            };
        }
    }
}

function* chromeEvents(bytes) {
    const { traceEvents } = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
    const [processes, tracks] = [new Map(), new Map()];
    for (const { ph, name, pid, tid, id, cat, ts, args } of traceEvents) {
        const key = `${pid} ${ph === "C" ? name : (id ?? tid)}`;
        const process = processes.get(pid);
        if (ph === "M" && name === "process_name") {
            assert.equal(process, undefined);
            processes.set(pid, args.name);
        } else if (ph === "M") {
            assert(!tracks.has(key));
            tracks.set(key, { process, name: args.name, tid });
        } else {
            if (!tracks.has(key) && "Cb".includes(ph))
                tracks.set(key, { process, name: ph === "C" ? name : "spans" });
            yield {
                track: tracks.get(key),
                phase: "be".includes(ph) ? ph.toUpperCase() : ph,
                time: Math.round(ts * 1000),
                name,
                category: cat,
                remarks: Object.keys(args ?? {}),
                value: args?.value ?? args?.bytes,
            };
        }
    }
}

// Yields an object for each slice, instant and value.
export function* readTimeline(format, file) {
    const lanes = new Map();
    const events = format === "perfetto" ? perfettoEvents : chromeEvents;
    for (const { track, phase, time, name, category, remarks = [], value } of events(
        readFileSync(file),
    )) {
        const place = { process: track.process, track: track.name, tid: track.tid };
        if (phase === "C" || phase === "i") {
            yield phase === "C"
                ? { ...place, time, value }
                : { ...place, time, category, text: name };
            continue;
        }
        const lane = lanes.get(track) ?? lanes.set(track, { open: [], time: 0 }).get(track);
        assert(time >= lane.time, "time steps back");
        if (lane.open.length) lane.open.at(-1).self += time - lane.time;
        lane.time = time;
        if (phase === "B") {
            const path = lane.open.length ? `${lane.open.at(-1).path}/${name}` : name;
            lane.open.push({ ...place, path, category, time, self: 0, remarks });
        } else {
            const slice = lane.open.pop() ?? assert.fail("an end with no beginning");
            yield { ...slice, remarks: [...slice.remarks, ...remarks] };
        }
    }
    lanes.forEach((lane) => assert.deepEqual(lane.open, []));
}
