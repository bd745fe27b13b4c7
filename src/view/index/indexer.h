// indexer.h: fills the lanes of an index from a profile's events and timed samples.
#pragma once

#include "analyze/zones/playback.h"
#include "view/index/index.h"

struct indexer {
    struct timeline_index *index;
    const struct profile *profile;
    struct playback playback;
    uint64_t items;
    char **notices; // array of heap strings

    struct track *sampled_threads; // array: the tracks that follow those of the playback
    struct lane_by_key *lanes_by_key;
    uint32_t **zone_lanes; // by track and depth, as arrays: a lane
    uint32_t *span_lanes;  // array: those of the latest process, in order of their ends
    struct item peak;      // of all processes together, once all are indexed
};

// Needs the index's lock, and gives it up now and then.
MUST_USE struct error *indexer_run(struct indexer *indexer);
void indexer_cleanup(struct indexer *indexer);

// Appends names, trees, tracks and lanes, as web/core/types.js describes a Timeline.
void indexer_put_outline(const struct indexer *indexer, bool is_complete, uint8_t **out);
// Only its tree of zones.
void outline_put_zones(const struct playback *playback, uint8_t **out);
