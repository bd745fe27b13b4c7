// plan.h: from a profile to one order for each module, and from those to files.
#pragma once

#include "link/linker.h"
#include "link/plan_edits.h"
#include "order/order.h"

struct planned_module {
    uint32_t module;       // in the profile
    char *name;            // for its order file
    char *path;            // of the build that the order is for
    struct build_id id;    // likewise
    struct binary *binary; // that build, or NULL if it is not at hand
    const struct linker *linker;
    size_t unnamed_count; // functions that ran, and that this linker cannot be told of

    struct workload workload;
    struct candidate *candidates; // array, the best first
    uint32_t *predicted;          // the sequence that follows any of them
    const char **leftovers;       // array of names that follow those
    struct order order;           // of the candidate that was chosen
};

struct plan_inputs {
    const struct profile *profile; // from the merger; it must outlive the plan
    char *const *binaries;         // array: builds to order in place of the recorded ones
    char *const *symbols;          // array: see debug_file.h
    enum goal goal;
    enum algorithm algorithm;
    bool no_predict;
    const struct linker *linker; // NULL for the usual one of each module's platform
    struct plan_edits *edits;    // or NULL
    const char *folder;          // where the files will go, among those of other programs; or NULL
};

// Gives an array of at least one module, each with its best candidate chosen. It warns of what it
// had to leave out.
MUST_USE struct error *plan_make(const struct plan_inputs *inputs, struct planned_module **out);
void plan_cleanup(struct planned_module **plan);

// How many orders the model cannot tell apart, in the module that has the most: at least 1.
size_t plan_contender_count(const struct planned_module *plan);
// Sets each module's order to its contender of that rank, from 0, or to its best if it has fewer.
void plan_choose(struct planned_module *plan, size_t rank);

// What the functions that ran take up in the relinked file at `path`. Unlike a check of the order
// file, this leaves the predicted ones out. False if that file has no symbols.
bool plan_footprint_in(const struct planned_module *planned, const char *path, char *const *symbols,
                       struct footprint *out);

// Writes each module's order file, its form for `linker`, and the manifest. With NULL for the
// linker, each has its own.
MUST_USE struct error *plan_write(const struct planned_module *plan, const struct linker *linker,
                                  const char *folder);
char *plan_file_path(const char *folder, const char *name, const struct linker *linker);
