// check_log.h: `huddle check`, from what a Windows linker printed.
#pragma once

#include "analyze/table.h"
#include "link/order_file.h"

struct log_check {
    const char *log_path;
    const char *order_path; // both may be NULL
    const struct order_file *order;
    double most_stale; // percent
    enum format format;
};

// Prints the sums. It is an error if the order file should be regenerated.
MUST_USE struct error *check_log(const struct log_check *check);
