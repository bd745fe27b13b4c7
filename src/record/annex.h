// annex.h: memory that huddle adds to a process, for one module's stubs and counts.
//
// The tracer maps the same pages. So it writes stubs without a system call, a forked child counts
// in its parent's table, and the counts outlive a SIGKILL.
#pragma once

#include "record/count_table.h"
#include "record/patch.h"
#include "record/space.h"

struct annex {
    uint8_t *memory;  // the tracer's view: the stubs, then the table
    uint64_t address; // of the stubs in the process, with the routines first
    size_t code_size, code_used, table_size;
    struct count_table table;
    struct probe *probes; // array, by site
};

// Has a stopped thread map it near the region. Returns why it could not, or NULL.
const char *annex_create(struct space *space, pid_t thread, const struct region *region,
                         struct annex *out);
void annex_cleanup(struct annex *annex);

struct stub_writer annex_writer(struct annex *annex);
// Adds what was written, if there is room, and frees the writer.
bool annex_commit(struct annex *annex, struct stub_writer *writer);

// A count keeps its place, and places are only ever added. An unused one has a count of 0.
size_t annex_count_places(const struct annex *annex);
struct count_node annex_count_at(const struct annex *annex, size_t place);
bool annex_has_overflowed(const struct annex *annex);
const struct probe *annex_probe(const struct annex *annex, uint32_t site); // or NULL
// Gives the table's pages back. The stubs stay, since a thread may still be in one.
void annex_drop_counts(struct annex *annex);
