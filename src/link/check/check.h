// check.h: did an order take? Only the linked addresses can tell.
//
// A listed function is in place if it is part of the longest sequence that stands in the listed
// order, and no unlisted function stands right before it. The second test catches an object that
// moved as a whole, cold code and all. The toolchain's start-up glue is not counted.
#pragma once

#include "link/namesakes.h"
#include "order/footprint.h"
#include "symbols/binary.h"

struct check_totals {
    uint64_t names;
    uint64_t missing; // names that no function has, in any form
    uint64_t renamed; // names whose function has another suffix or hash now
    uint64_t stale;   // the missing ones, and the renamed ones that are out of place for it
    uint64_t functions, placed;
    uint64_t bytes, placed_bytes;
    struct footprint now, floor;
};

struct order_check {
    struct check_totals totals;
    // Arrays, which borrow from the order and the binary.
    const char **stale_names;
    const char **current_names;       // the order, under every name that its functions have now
    const struct function **listed;   // all that are counted
    const struct function **left_out; // listed, but not orderable
    const struct function **stuck;    // listed by their right name, and still out of place
};

struct order_check order_check(const char *const *names, const struct binary *binary);
// For an order that may be of another build: with the `namesakes` of its file, or NULL.
struct order_check order_check_with(const char *const *names, const struct namesakes *namesakes,
                                    const struct binary *binary);
// The same for only so many names from the start, such as those of the functions that ran.
struct order_check order_check_first(const char *const *names, size_t count,
                                     const struct binary *binary);
void order_check_cleanup(struct order_check *check);

// As a percentage; nothing of nothing is all of it.
static inline double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 100;
}
