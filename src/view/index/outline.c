// What a page has to know of a timeline before it asks for any of its items.
#include "base/json.h"
#include "view/index/indexer.h"
#include "view/index/runs.h"

static const char *const lane_kind_names[LANE_KINDS] = {
    "zones", "spans", "frames", "messages", "samples", "plot", "usage", "allocations"};

static json_t *name_of(const struct indexer *indexer, uint32_t name)
{
    return json_text(name_text(&indexer->playback.names, name));
}

json_t *outline_of_zones(const struct playback *playback)
{
    json_t *zones = json_array();
    for (size_t i = 0; i < arrlenu(playback->zones); i++) {
        struct tree_node node = playback->zone_tree.nodes[i];
        const struct zone *zone = &playback->zones[i];
        json_array_append_new(
            zones, json_pack("{s:i, s:o, s:s, s:f, s:f, s:f, s:f}", "parent", (int)node.parent,
                             "name", json_text(name_text(&playback->names, node.name)), "kind",
                             zone_kind_names[zone->kind], "count", (double)zone->count, "total",
                             (double)zone->total_ns, "self", (double)zone->self_ns, "longest",
                             (double)zone->longest_ns));
    }
    return zones;
}

static json_t *describe_memory_zones(const struct indexer *indexer)
{
    const struct playback *playback = &indexer->playback;
    json_t *zones = json_array();
    for (size_t i = 0; i < arrlenu(playback->memory_zones); i++) {
        struct tree_node node = playback->memory_tree.nodes[i];
        json_array_append_new(zones,
                              json_pack("{s:i, s:o, s:f}", "parent", (int)node.parent, "name",
                                        name_of(indexer, node.name), "peakTime",
                                        (double)playback->memory_zones[i].inclusive.peak_ns));
    }
    return zones;
}

static void describe_tracks(const struct indexer *indexer, const struct track *tracks, json_t *out)
{
    EACH (track, tracks)
        json_array_append_new(out, json_pack("{s:i, s:I, s:o}", "process", (int)track->process,
                                             "thread", (json_int_t)track->thread, "name",
                                             name_of(indexer, track->name)));
}

static json_t *describe_processes(const struct indexer *indexer)
{
    json_t *processes = json_array();
    EACH (process, indexer->playback.processes)
        json_array_append_new(processes,
                              json_pack("{s:I, s:o}", "pid", (json_int_t)process->record->pid,
                                        "name", json_text(process->record->program)));
    if (indexer->sampled_threads)
        json_array_append_new(processes, json_pack("{s:i, s:s}", "pid", 0, "name", "samples"));
    return processes;
}

static json_t *describe_lane(const struct indexer *indexer, uint32_t number,
                             const struct lane_summary *all)
{
    const struct lane *lane = &indexer->index->lanes[number];
    json_t *out = json_pack(
        "{s:s, s:i, s:i, s:i, s:f, s:f, s:f}", "kind", lane_kind_names[lane->kind], "process",
        (int)lane->process, "owner", (int)lane->owner, "depth", (int)lane->depth, "count",
        (double)all->count, "start", (double)all->start, "end", (double)all->end);
    if (lane->kind == LANE_PLOT || lane->kind == LANE_FRAMES)
        json_object_set_new(out, "name", name_of(indexer, lane->owner));
    if (lane->kind == LANE_USAGE)
        json_object_set_new(out, "peak", json_real((double)all->high));
    if (lane->slowest.end)
        json_object_set_new(
            out, "slowest",
            json_pack("[f, f]", (double)lane->slowest.start, (double)lane->slowest.end));
    return out;
}

json_t *indexer_outline(const struct indexer *indexer, bool is_complete)
{
    uint64_t duration = 1;
    EACH (process, indexer->playback.processes)
        duration = MAX(duration, process->end_ns);
    json_t *lanes = json_array(), *tracks = json_array();
    for (uint32_t i = 0; i < arrlenu(indexer->index->lanes); i++) {
        struct lane_summary all = run_summary(indexer->index, i, 0, UINT64_MAX);
        duration = MAX(duration, all.end);
        json_array_append_new(lanes, describe_lane(indexer, i, &all));
    }
    describe_tracks(indexer, indexer->playback.tracks, tracks);
    describe_tracks(indexer, indexer->sampled_threads, tracks);
    return json_pack("{s:b, s:f, s:f, s:o, s:o, s:o, s:o, s:o, s:o}", "isComplete", is_complete,
                     "items", (double)indexer->items, "duration", (double)duration, "notices",
                     json_texts(indexer->notices), "processes", describe_processes(indexer),
                     "tracks", tracks, "lanes", lanes, "zones",
                     outline_of_zones(&indexer->playback), "memoryZones",
                     describe_memory_zones(indexer));
}
