// link_map.h: the functions in what link.exe and lld-link write for /MAP.
#pragma once

#include "symbols/image.h"
#include "symbols/label_set.h"

struct link_map_facts {
    uint32_t time_stamp;
    bool is_reproducible; // so the time stamp need not be the binary's
    bool is_x86;
    const char *sign_of_incremental; // NULL unless the link was
    uint64_t entry;                  // or 0
};

// Adds the sections too. `labels` starts empty.
MUST_USE struct error *link_map_read(const struct image *image, struct label_set *labels,
                                     struct link_map_facts *out);
