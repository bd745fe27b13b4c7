// annex.h: one module's stubs and counts. A forked child counts in its parent's.
#pragma once

#include "record/count_table.h"
#include "record/patch.h"
#include "record/shared_memory.h"

struct annex {
    struct shared_memory memory; // its code starts with the routines
    struct count_table table;
    struct probe *probes; // array, by site
};

// Has a stopped thread map it near the region. Returns why it could not, or NULL.
const char *annex_create(struct space *space, pid_t thread, const struct region *region,
                         struct annex *out);
void annex_cleanup(struct annex *annex);

struct stub_writer annex_writer(struct annex *annex);

// A count keeps its place, and places are only ever added. An unused one has a count of 0.
size_t annex_count_places(const struct annex *annex);
struct count_node annex_count_at(const struct annex *annex, size_t place);
bool annex_has_overflowed(const struct annex *annex);
const struct probe *annex_probe(const struct annex *annex, uint32_t site); // or NULL
