// data_gain.h: the share of constants and variables in an order's gain, and in its loss.
//
// A capture knows only of code, so data counts as used if a function that ran names it. Much of it
// cannot move under one linker or another, and a linked module does not show which. So only the
// data that is new since the order was made counts as lost.
#pragma once

#include "gate/mapped.h"
#include "order/workload.h"

struct data_gain_inputs {
    const struct elf_file *file;
    const char *order_path;
    const struct workload *workload;
    const bool *is_new;        // by function
    const uint64_t *unordered; // likewise: its address without an order
};

struct mapped data_mapped(const struct data_gain_inputs *inputs);
