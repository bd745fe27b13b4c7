// pinned.h: which listed functions would a fresh link leave out of place too?
//
// They are no part of the gain. The others that are out of place are a loss.
#pragma once

#include "link/check/blame.h"

// From the first function that is in place to the last.
struct code_range ordered_part(const struct order_check *check);

// An array, in which one may come twice. If the binary `predates` the order, where a function lies
// says nothing of whether it can move.
const struct function **pinned_functions(const struct order_check *check, const struct blame *blame,
                                         bool predates);
// How many of the stuck functions are not among those.
size_t count_free_to_move(const struct order_check *check, const struct function *const *pinned);
