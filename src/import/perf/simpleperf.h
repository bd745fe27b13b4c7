// simpleperf.h: the symbols that simpleperf saves of each file that it has samples in.
#pragma once

#include "import/perf/modules.h"

// Newer versions write each file as a protocol buffer message.
void simpleperf_read_files(struct perf_modules *modules, struct reader section, bool has_messages);
