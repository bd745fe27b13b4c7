// partition.h: balanced partitioning. Arranges items so that those in the same sets lie together.
#pragma once

#include "base/lists.h"

// `memberships` lists the sets of each item, none twice. Where the sets have no preference, the
// items stay in the order given.
void partition_arrange(const struct lists *memberships, uint32_t set_count, uint32_t *items,
                       size_t count);
