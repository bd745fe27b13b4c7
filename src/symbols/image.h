// image.h: a file of symbols in memory, and the formats that it may have.
#pragma once

#include "base/bytes.h"
#include "symbols/binary.h"
#include "symbols/search/symbol_search.h"

struct image {
    const char *path; // borrowed
    struct reader bytes;
    const struct image_format *format; // never NULL once it is open
    char *file_in_bundle;              // what `path` points to, if a dSYM or an .app was opened
};

struct load_request {
    const char *slice; // an architecture or a build id; may be NULL
    const struct symbol_search *symbols;
};

// A new format is one file and one row.
struct image_format {
    bool (*is_format_of)(struct reader bytes);
    struct build_id (*build_id)(const struct image *image, const char *slice); // or unknown
    struct error *(*load)(const struct image *image, const struct load_request *request,
                          struct binary *binary);
    // For a format that debug files are in: whether one of this build has not been stripped.
    bool (*has_symbols_of)(const struct image *image, const struct build_id *id);
};

// Tried in this order. The last takes any file, and says what is wrong with it.
#define EACH_IMAGE_FORMAT(ROW) \
    ROW(pe)                    \
    ROW(macho)                 \
    ROW(pdb)                   \
    ROW(link_map)              \
    ROW(elf)

#define DECLARE_IMAGE_FORMAT(name) extern const struct image_format image_##name;
EACH_IMAGE_FORMAT(DECLARE_IMAGE_FORMAT)
#undef DECLARE_IMAGE_FORMAT

MUST_USE struct error *image_open(const char *path, struct image *out);
void image_cleanup(struct image *image);
MUST_USE struct error *image_damaged(const struct image *image);
