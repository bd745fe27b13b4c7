#include "analyze/zones/playback.h"

#include "base/array.h"
#include "base/text.h"

const char *const zone_kind_names[] = {"zone", "memory", "exclusion", "wait", "span"};

uint32_t zone_below(struct playback *playback, uint32_t parent, uint32_t name, enum zone_kind kind)
{
    uint32_t zone =
        name_tree_child(&playback->zone_tree, (struct tree_node){parent, name, zone_family(kind)});
    while (arrlenu(playback->zones) <= zone)
        arrput(playback->zones, (struct zone){0});
    return zone;
}

uint32_t memory_zone_below(struct playback *playback, uint32_t parent, uint32_t name)
{
    uint32_t zone = name_tree_child(&playback->memory_tree, (struct tree_node){parent, name});
    while (arrlenu(playback->memory_zones) <= zone)
        arrput(playback->memory_zones, (struct memory_zone){0});
    return zone;
}

void playback_rename_namesakes(struct playback *playback)
{
    AUTO_FREE unsigned *families = must_calloc(shlenu(playback->names.texts) + 1, sizeof *families);
    EACH (node, playback->zone_tree.nodes)
        families[node->name] |= 1U << node->family;
    EACH (node, playback->zone_tree.nodes) {
        if (node->family == ZONE_PLAIN || families[node->name] == 1U << node->family)
            continue;
        AUTO_FREE char *name = text_format("%s (%s)", name_text(&playback->names, node->name),
                                           zone_kind_names[node->family]);
        node->name = names_add(&playback->names, name);
    }
}

void playback_cleanup(struct playback *playback)
{
    names_cleanup(&playback->names);
    name_tree_cleanup(&playback->zone_tree);
    name_tree_cleanup(&playback->memory_tree);
    EACH (zone, playback->zones)
        durations_cleanup(&zone->durations);
    arrfree(playback->zones);
    arrfree(playback->memory_zones);
    arrfree(playback->leaks);
    hash_index_cleanup(&playback->leak_index);
    arrfree(playback->tracks);
    for (ptrdiff_t i = 0; i < hmlen(playback->frame_stats); i++) {
        durations_cleanup(&playback->frame_stats[i].time.durations);
        arrfree(playback->frame_stats[i].slowest);
    }
    hmfree(playback->frame_stats);
    arrfree(playback->processes);
}
