// name_tree.h: the names of a capture's zones, and paths of them, each known by a number.
//
// Formatted names can all differ. Past a limit they count as one, which keeps memory bounded.
#pragma once

#include "base/hash_index.h"

enum {
    MOST_DIFFERENT_NAMES = 1 << 19, // and as many paths
    NO_NAME = 0,                    // the empty one
    OTHER_NAMES = 1,                // all past the limit
    TREE_ROOT = 0,                  // the empty path
};

// A zeroed struct is empty.
struct names {
    struct name_map *texts; // its keys, by number
};
uint32_t names_add(struct names *names, const char *text);
void names_cleanup(struct names *names);

static inline const char *name_text(const struct names *names, uint32_t name)
{
    return name == NO_NAME ? "" : names->texts[name].key;
}

struct tree_node {
    uint32_t parent, name; // a parent has a lower number than its children
    uint32_t family;       // namesakes of two families are two nodes
};

// A zeroed struct is empty; the root comes with the first child.
struct name_tree {
    struct tree_node *nodes; // array
    struct hash_index hash_index;
    uint32_t recent[1024]; // by a quick hash; most zones are found here
};
uint32_t name_tree_child(struct name_tree *tree, struct tree_node node);
// The names from the outermost on, joined by slashes. The caller frees it.
char *name_tree_path(const struct name_tree *tree, const struct names *names, uint32_t node);
void name_tree_cleanup(struct name_tree *tree);
