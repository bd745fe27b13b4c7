// stub_area.h: one module's stubs and counts. A forked child counts in its parent's.
#pragma once

#include "arch/count_table.h"
#include "record/patch/patch.h"
#include "record/process/shared_memory.h"

struct stub_area {
    struct shared_memory memory; // its code starts with the routines
    struct count_table table;
    struct probe *probes; // array, by site
};

// Has a stopped thread map it near the region. Returns why it could not, or NULL.
const char *stub_area_create(struct address_space *space, pid_t thread, const struct region *region,
                             struct stub_area *out);
void stub_area_cleanup(struct stub_area *area);

struct stub_writer stub_area_writer(struct stub_area *area);

// A count keeps its place, and places are only ever added. An unused one has a count of 0.
size_t stub_area_count_places(const struct stub_area *area);
struct count_node stub_area_count_at(const struct stub_area *area, size_t place);
bool stub_area_has_overflowed(const struct stub_area *area);
const struct probe *stub_area_probe(const struct stub_area *area, uint32_t site); // or NULL
