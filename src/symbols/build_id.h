// build_id.h: is this file the same build as that one?
//
// A build is known by its GNU build id, of any length, or failing that by a hash of its code.
// Both survive copying and stripping.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BUILD_ID_MOST_BYTES = 64
};

struct build_id {
    char text[2 * BUILD_ID_MOST_BYTES + 1]; // hex, or "code:" and hex; empty if unknown
};

struct build_id build_id_of_note(const uint8_t *bytes, size_t size);
struct build_id build_id_of_code(uint64_t hash);
struct build_id build_id_of_text(const char *text);

bool build_id_equal(const struct build_id *a, const struct build_id *b); // unknown equals nothing
bool build_id_is_note(const struct build_id *id);
