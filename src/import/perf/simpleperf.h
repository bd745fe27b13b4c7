// simpleperf.h: simpleperf's own sections of a perf.data.
#pragma once

#include "import/perf/replay.h"

// The symbols of each file that has samples. Newer versions write each as a protocol buffer
// message.
void simpleperf_read_files(struct perf_modules *modules, struct reader section, bool has_messages);
// Its meta information, which alone has the names of its events.
void simpleperf_read_facts(struct perf_replay *replay, struct reader section);
