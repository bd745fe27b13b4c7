// link_log.h: what link.exe and lld-link said of an order file.
#pragma once

#include "link/order_file.h"

// Arrays of the functions that were warned of, each once however often the log repeats it.
struct link_log {
    char **absent;      // LNK4037: not there, or static
    char **not_comdat;  // LNK4065: compiled without /Gy
    size_t other_count; // warnings about other order files
};

// Whether it is text that a Windows linker, or a build that ran one, printed.
bool file_is_link_log(const char *path);

// `order_path` and `order` tell its warnings from those of other links. Both may be NULL.
MUST_USE struct error *link_log_read(const char *path, const char *order_path,
                                     const struct order_file *order, struct link_log *out);
void link_log_cleanup(struct link_log *log);
