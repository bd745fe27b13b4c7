// branch_records.h: from the CPU's own record of its last taken branches to counted edges.
//
// Between one branch's target and the next branch the code ran straight, so decoding that stretch
// gives the same blocks and branches not taken as following the program would.
#pragma once

#include "record/branches/branch_notes.h"
#include "record/patch/disassembly.h"

// Starts zeroed but for the module table in its notes.
struct branch_records {
    struct branch_notes notes;
    struct disassembly_map *listings;
};
void branch_records_cleanup(struct branch_records *records);

struct taken_branch {
    uint64_t from, to;
};
// An array, the newest first, as the hardware has them.
void branch_records_add(struct branch_records *records, const struct region *map,
                        const struct taken_branch *taken);
