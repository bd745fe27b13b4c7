// exporter.h: profiles in other tools' formats. A new format is one file and one row.
#pragma once

#include "analyze/labels.h"
#include "analyze/totals.h"
#include "base/array.h"
#include "base/bytes.h"

struct export_job {
    const struct profile *profile; // merged, so no stack is in it twice; it has calls or samples
    const struct totals *totals;
    const char *const *names; // a distinct label for each function
    const char *module;       // for a format that holds one: its name or path, or NULL
    const char *binary;       // where that module is now, or NULL
    bool prefers_samples;     // to branches
    uint64_t most_pairs;      // for a format that has room for only so many
};

struct exporter {
    const char *name;
    const char *const *synonyms; // NULL-terminated
    const char *reader;          // a command that opens the file, which is joined on
    bool is_binary;
    bool wants_brief_names;
    bool needs_branches; // rather than calls or samples
    struct error *(*write)(const struct export_job *job, uint8_t **out);
};

#define EACH_EXPORTER(ROW) \
    ROW(folded)            \
    ROW(pprof)             \
    ROW(callgrind)         \
    ROW(dot)               \
    ROW(lld)               \
    ROW(bolt)              \
    ROW(autofdo)

#define DECLARE_EXPORTER(name) extern const struct exporter exporter_##name;
EACH_EXPORTER(DECLARE_EXPORTER)
#undef DECLARE_EXPORTER

// By its name or a synonym, in any case. Anything else is wrong usage.
MUST_USE struct error *exporter_find(const char *name, const struct exporter **out);

// A heap copy that is valid UTF-8 and has blanks for control characters, so it stays on its line.
char *export_plain_text(const char *text);
