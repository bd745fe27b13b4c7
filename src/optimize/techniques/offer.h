// offer.h: link-only changes that can pay, at a price in compatibility. `optimize` measures them,
// and leaves the choice to the user. A new one is one file and one row.
#pragma once

#include "link/linkers/linker.h"
#include "symbols/elf/elf_file.h"

// A module as it was linked in order.
struct offer_subject {
    const struct elf_file *file;
    const struct linker *linker;
    uint64_t hot_bytes; // of the functions that ran, if speed is a goal
};

struct offer {
    const char *key, *name; // for scripts, and for people
    const char *price;
    const char *const *arguments; // for the linker; NULL-terminated
    bool needs_order;

    bool (*may_pay)(const struct offer_subject *subject);
    // Some linkers only warn of an option that they do not know.
    bool (*has_taken)(const struct elf_file *file);

    // If a file of C has to be linked in too: how its name ends, and its text as a heap string.
    const char *source_suffix;
    char *(*source)(const struct offer_subject *subject);
};

#define EACH_OFFER(ROW)     \
    ROW(packed_relocations) \
    ROW(huge_pages)

#define DECLARE_OFFER(name) extern const struct offer offer_##name;
EACH_OFFER(DECLARE_OFFER)
#undef DECLARE_OFFER
