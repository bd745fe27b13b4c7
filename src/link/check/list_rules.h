// list_rules.h: what an order file must and must not list, as AOSP's validate_orderfile.py asks.
//
// They judge the list alone, with no binary.
#pragma once

#include "link/name_set.h"

struct list_rules {
    struct name_set allowed; // must be there, unless denied too
    struct name_set denied;  // must not
    struct name_set partial; // those of them that are there must be in this order
    uint64_t least_count;
};
void list_rules_cleanup(struct list_rules *rules);

// An array of heap strings: a sentence for each rule that `names` breaks.
char **list_rules_broken(struct list_rules *rules, const char *const *names);
