// collector.h: takes full blocks from the processes that are recording zones, and compresses them.
//
// That moves the cost of writing off their threads. They do it themselves for whatever it misses.
#pragma once

#include "base/array.h"

// Set `spool`, the folder of their files, and zero the rest.
struct collector {
    const char *spool;
    struct name_map *known; // paths, which it owns
    struct part *parts;     // array of those whose processes may be alive
    double next_survey_time;
};

void collector_poll(struct collector *collector);
// The id of one that is still recording, or whose fork has yet to begin; or 0.
long collector_live_process(struct collector *collector);
void collector_cleanup(struct collector *collector);

// An array of the processes' files.
char **spool_list(const char *spool);
