// technique.h: the changes to a link that can make a module start or run faster. A new one is one
// file and one row.
#pragma once

#include "link/linkers/linker.h"
#include "link/order_file.h"

// In the order in which they are tried.
#define EACH_TECHNIQUE(ROW)                     \
    ROW(FUNCTIONS, functions)                   \
    ROW(DATA, data)                             \
    ROW(READ_AHEAD, read_ahead)                 \
    ROW(PACKED_RELOCATIONS, packed_relocations) \
    ROW(UNUSED_LIBRARIES, unused_libraries)     \
    ROW(SYMBOLIC, symbolic)                     \
    ROW(NO_PIE, no_pie)                         \
    ROW(BLOCKS, blocks)                         \
    ROW(HUGE_PAGES, huge_pages)

#define TECHNIQUE_ID(id, name) TECHNIQUE_##id,
enum technique_id {
    EACH_TECHNIQUE(TECHNIQUE_ID) TECHNIQUE_COUNT
};
#undef TECHNIQUE_ID

typedef uint32_t technique_set;
#define TECHNIQUE_BIT(id) ((technique_set)1 << (id))
#define ALL_TECHNIQUES (TECHNIQUE_BIT(TECHNIQUE_COUNT) - 1)
#define ONLY_FUNCTIONS TECHNIQUE_BIT(TECHNIQUE_FUNCTIONS)
#define EACH_TECHNIQUE_IN(id, set)                             \
    for (enum technique_id id = 0; id < TECHNIQUE_COUNT; id++) \
        if ((set)&TECHNIQUE_BIT(id))

// A linked module, and what the training runs did with it.
struct technique_subject {
    const struct elf_file *file;
    const struct code_range *code; // array: the functions that ran, in order
    uint64_t code_bytes;
    bool is_for_cold_starts, is_for_speed;
};

// What the model expects.
struct forecast {
    const char *obstacle; // why there can be no gain, as a clause; or NULL
    uint64_t bytes_saved; // of resident memory
    bool saves_time;      // whatever the memory
};

// What `optimize` knows of a module, from which the techniques' files are written.
struct link_training {
    uint64_t ran_count; // of the order's names; 0 if the files are to be taken as they are
    uint64_t code_bytes;
    bool has_threads;
    bool asks_for_data_sections; // objects that lack them are to be reported
};

// One link, inside the user's build.
struct technique_link {
    struct link_command *command;
    const struct linker *linker;
    const struct link_training *training;
    uint64_t constant_bytes; // of the ordered constants that the training runs use
    const char *scratch_folder;
    const struct link_command *own_command; // the build's
};

struct technique {
    const char *name;
    const char *summary; // follows "It"

    struct forecast (*forecast)(const struct technique_subject *subject);
    // Why this link cannot have it, as a clause; or NULL. The function may be NULL too.
    const char *(*obstacle)(const struct technique_link *link);
    bool needs_order; // of the functions

    const char *price;                            // a clause; or NULL
    bool (*is_paid)(const struct elf_file *file); // already; or NULL

    // What it changes. All may be NULL.
    const char *const *options; // for the linker, after the build's own; up to a NULL
    const char *driver_flag;    // does for a compiler driver what the other members do
    const char *suffix;         // of its file: <Module><suffix>
    char *(*source)(const struct technique_link *link); // that file is C to link in, with this text
    const char *constructor;                            // the one function of that C
    bool leads;                                         // the ordered code, with that function
    void (*edit)(struct link_command *command);
    // These two ready the link and rewrite its output. If the second fails, it is done again.
    struct error *(*prepare)(const struct technique_link *link, const char *own_file);
    struct error *(*finish)(const struct technique_link *link, const char *own_file);
    bool needs_launcher; // flags cannot do it

    // Some linkers only warn of an option that they do not know.
    bool (*has_taken)(const struct elf_file *file, const char *own_file);
};

extern const struct technique *const link_techniques[TECHNIQUE_COUNT];
#define DECLARE_TECHNIQUE(id, name) extern const struct technique technique_##name;
EACH_TECHNIQUE(DECLARE_TECHNIQUE)
#undef DECLARE_TECHNIQUE

// In any letter case, with - or _. TECHNIQUE_COUNT if there is none.
enum technique_id technique_named(const char *name);
// "data, read-ahead". The caller frees it.
char *technique_names(technique_set set);

// Whether it is the function that a technique links in.
bool technique_owns_function(const char *name);

// The file of a technique, beside any of the module's <Module>.linkorder.* files; or NULL if it has
// none. The caller frees it.
char *technique_file(enum technique_id id, const char *order_path);
bool technique_has_taken(enum technique_id id, const struct elf_file *file, const char *order_path);

// The `constant_bytes` for which that file of C was written, or 0.
uint64_t read_ahead_constant_bytes(const char *path);

#define TECHNIQUES_SUFFIX ORDER_FILE_STEM ".techniques"
// That file lists what `optimize` kept, a name a line. Without it, that is
// the order of functions alone. A name that is not known gets a warning.
MUST_USE struct error *techniques_read(const char *order_path, technique_set *out);
MUST_USE struct error *techniques_write(const char *order_path, technique_set set);
