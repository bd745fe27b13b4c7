// plan.h: from profiles to one order for each module, and from those to files.
#pragma once

#include "link/linker.h"
#include "order/first_call.h"

struct planned_module {
    char *name;            // for its order file
    char *path;            // of the build that the order is for
    struct build_id id;    // likewise
    struct binary *binary; // that build, or NULL if it is not at hand
    struct order order;
};

struct plan_inputs {
    const struct profile *profiles; // array
    char *const *binaries;          // array: builds to order in place of the recorded ones
    char *const *symbols;           // array: see debug_file.h
};

// Gives an array of at least one module. It warns of what it had to leave out.
MUST_USE struct error *plan_make(const struct plan_inputs *inputs, struct planned_module **out);
void plan_cleanup(struct planned_module **plan);

// Writes each module's order file, its form for `linker`, and the manifest.
MUST_USE struct error *plan_write(const struct planned_module *plan, const struct linker *linker,
                                  const char *folder);
char *plan_file_path(const char *folder, const char *name, const struct linker *linker);
