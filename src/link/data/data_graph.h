// data_graph.h: the sections of data in a link's objects, and what refers to each.
//
// Relocations tell that exactly and for any CPU, even of jump tables and literals, which have no
// symbols in the linked module.
#pragma once

#include "link/data/literals.h"
#include "symbols/elf/data_uses.h"
#include "symbols/elf/object.h"

#define NO_SECTION UINT32_MAX

struct data_reference {
    const char *name; // of a global symbol; or NULL, and then:
    uint32_t section;
};

// Of the graph's `references`.
struct reference_span {
    size_t first, count;
};

struct data_section {
    const char *name;
    const char *symbol; // the one that fills it, or NULL
    uint32_t object;
    enum data_kind kind;
    uint64_t size;
    bool is_merged; // with others that have equal strings or numbers
    bool has_label; // a symbol with no size, which may mark where something starts or ends
    bool is_shared; // by several symbols, for lack of -fdata-sections
    bool has_strings;
    struct reference_span references;
};

struct data_object {
    const char *path, *member; // as in object.h
    bool is_temporary;
    bool has_data;
    bool has_data_sections; // as far as its variables show
};

struct data_user {
    struct reference_span references;
    size_t next; // another function of the same name, or SIZE_MAX
};

struct data_graph {
    struct data_object *objects;       // array
    struct data_section *sections;     // array
    struct data_user *users;           // array: the functions that were asked for and found
    struct data_reference *references; // array
    struct name_map *first_user;       // by function: an index into `users`, or SIZE_MAX
    struct name_map *globals;          // by symbol: an index into `sections`
    struct name_map *name_counts;      // by the name of a section
    struct name_map *fixed_names;      // a set, of the sections that must not move
    struct literals literals;
    struct arena arena;
};

// `functions` is an array of names, borrowed.
struct data_graph data_graph_for(const char *const *functions);
void data_graph_search(struct data_graph *graph, const char *path);
void data_graph_cleanup(struct data_graph *graph);

// As in data_order.h, with wildcards for the hashes in rustc's names. The caller frees it.
char *data_object_pattern(const struct data_object *object);

// NO_SECTION if that is code, or in no object.
uint32_t data_graph_target(struct data_graph *graph, const struct data_reference *reference);
