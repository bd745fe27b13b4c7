// file.h: the container of perf.data, as one run of records.
//
// What perf writes to a pipe is only records. A file has its events before them and its feature
// sections after, and those are handed over first, as the records that a pipe would have had.
#pragma once

#include "base/files/stream.h"
#include "import/perf/queue.h"

// Beyond the kernel's.
enum perf_tool_record {
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
    RECORD_SIMPLEPERF_FIRST = 32768,
    RECORD_SIMPLEPERF_EVENT_IDS = 32774,
};

enum perf_feature {
    FEATURE_BUILD_IDS = 2,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_SIMPLEPERF_FILES = 128,
    FEATURE_SIMPLEPERF_FACTS = 129,
    FEATURE_SIMPLEPERF_FILE_MESSAGES = 132,
};

bool perf_file_recognises(struct reader start);
// A file that is cut or damaged gives the records before that point, and a warning.
MUST_USE struct error *perf_file_read(struct stream *stream, perf_record_visitor *visit,
                                      void *context);
// Takes a record from bytes in memory, unless they hold no whole one.
bool perf_record_next(struct reader *in, struct perf_record *out);
