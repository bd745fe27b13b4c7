// guards.h: the indirect calls that a compiler turned into `if (target == likely) likely();`.
//
// They are found by counting, and so in the same way for any compiler: the same workload is run
// with and without speculation, and a target that is no longer called through a pointer has a
// guard. What still goes through the pointer is the calls on which every guard failed.
#pragma once

#include "capture/profile.h"

struct call_target {
    char *function;
    uint64_t calls;
    bool is_guarded;
};

// The copies of a site, as after unrolling, count as one.
struct guarded_site {
    char *function;
    uint32_t offset;
    uint64_t calls, failures;
    struct call_target *targets; // array, the busiest first
};

// The profiles have call counts; `plain` is as like `speculated` as can be, but for the guards.
// Returns an array, the busiest first.
struct guarded_site *guards_find(const struct profile *baseline, const struct profile *plain,
                                 const struct profile *speculated);
void guarded_sites_cleanup(struct guarded_site **sites);
