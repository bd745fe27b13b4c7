// pairs.h: which orders does a command line name, and which binary is each of them for?
#pragma once

#include "capture/profile.h"

struct order_place {
    char *path;
    char *name;         // of its module
    char *module_path;  // where the manifest says that it was; or NULL
    struct build_id id; // of the build that the order was made from, likewise
};

struct pairs {
    struct order_place *orders; // array
    char **places;              // array of the files and folders that were given for the binaries
    char **files;               // array of the programs and libraries among and in those
    bool is_one_pair;           // an order file and a binary, whose names need not agree
};

// `operands` is an array: order files or a folder of them, then binaries or folders of them.
MUST_USE struct error *pairs_read(char *const *operands, struct pairs *out);
void pairs_cleanup(struct pairs *pairs);

// Of several builds it takes the one that ran. `out` is borrowed.
MUST_USE struct error *pairs_find_binary(const struct pairs *pairs, const struct order_place *order,
                                         const struct profile *runs, const char **out);
