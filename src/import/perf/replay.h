// replay.h: follows the kernel's records, in order of time, to a profile's samples.
#pragma once

#include "import/perf/events.h"
#include "import/perf/modules.h"

// Set the import of `modules`, and zero the rest.
struct perf_replay {
    struct perf_modules modules;
    struct perf_events events;
    struct process_map *processes;
    struct perf_module *kernel, *nowhere;
    uint32_t *stack;    // array
    bool lacks_callers; // some sample left its stack for perf to unwind
};

void perf_replay_record(struct perf_record record, void *replay);
void perf_replay_cleanup(struct perf_replay *replay);
