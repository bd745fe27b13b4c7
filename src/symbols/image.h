// image.h: a file of symbols in memory, and the formats that it may have.
#pragma once

#include "base/bytes.h"
#include "symbols/binary.h"

struct image {
    const char *path; // borrowed
    struct reader bytes;
    const struct image_format *format; // never NULL once it is open
    char *file_in_bundle;              // what `path` points to, if a dSYM or an .app was opened
};

struct load_request {
    const char *slice;   // see binary_load_slice(); may be NULL
    char *const *places; // see debug_file.h
};

// A new format is one file and one row.
struct image_format {
    bool (*is_format_of)(struct reader bytes);
    struct build_id (*build_id)(const struct image *image, const char *slice); // or unknown
    struct error *(*load)(const struct image *image, const struct load_request *request,
                          struct binary *binary);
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

// Parts of a whole. One that it does not have is empty, and has failed.
struct reader part_of(struct reader whole, uint64_t offset, uint64_t size);
struct reader part_from(struct reader whole, uint64_t offset);
uint64_t uint_at(struct reader whole, uint64_t offset, size_t size); // 0 past the end
bool bytes_start_with(struct reader bytes, const char *magic);
