// merge_map.h: which module and function of a merged profile does one of an input stand for?
//
// Modules are the same if their build ids are, or their paths. So are two of one file name, being
// taken for two builds, unless that name is ambiguous on either side. At two paths,
// module_identity.h can overrule both. A stripped module has no names to go by, and so joins only
// its own build.
//
// Within one build, functions are the same if their addresses are. Across builds it is their names
// and, for statics, their source files. Whatever is met first supplies the details.
#pragma once

#include "capture/profile.h"

// Set `merged` to an empty profile and zero the rest.
struct merge_map {
    struct profile *merged;

    struct known_module *modules; // in step with the profile's
    struct name_map *by_own_id, *by_any_id;
    struct modules_by_text *by_path, *by_file_name;
    struct number_by_key *builds, *build_numbers;

    struct known_function *functions; // likewise
    struct number_by_key *by_address, *by_name;
    uint32_t visits; // how many modules of inputs it has met
};

// Adds the input's modules and functions that are new. Returns an array that holds, for each of
// the input's functions, its index in the merged profile.
uint32_t *merge_map_add(struct merge_map *map, const struct profile *input);
void merge_map_cleanup(struct merge_map *map);

// A hash of a function's name, or lacking one of its address.
uint64_t function_name_hash(const struct function *function, uint64_t seed);
