// importer.h: reads a capture or another tool's profile, whichever a file turns out to be.
//
// A new format is one file and one row.
#pragma once

#include "import/head.h"

struct importer {
    const char *name; // in messages, and as the profile's mode
    bool (*recognises)(const struct head *head);
    struct error *(*read)(struct import *import);
};

// Tried in this order, the surest signs first.
#define EACH_IMPORTER(ROW) \
    ROW(perf_data)         \
    ROW(callgrind)         \
    ROW(temporal)          \
    ROW(ndk_text)          \
    ROW(perf_script)       \
    ROW(fdata)             \
    ROW(pairs)             \
    ROW(folded)            \
    ROW(ndk_raw)           \
    ROW(name_list)

#define DECLARE_IMPORTER(name) extern const struct importer importer_##name;
EACH_IMPORTER(DECLARE_IMPORTER)
#undef DECLARE_IMPORTER

// Functions that are known by name are found in their binaries, as far as those are at hand.
// `out` starts zeroed, and needs its cleanup either way.
MUST_USE struct error *profile_read(const char *path, struct import_session *session,
                                    struct profile *out);
void import_session_cleanup(struct import_session *session);
