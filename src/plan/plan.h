// plan.h: from a profile to one order for each module, and from those to files.
#pragma once

#include "base/files/file_batch.h"
#include "plan/edits.h"
#include "plan/names.h"
#include "plan/planned_module.h"

// Gives an array of at least one module, each with its best candidate chosen. It warns of what it
// had to leave out.
MUST_USE struct error *plan_make(const struct plan_inputs *inputs, struct planned_module **out);
void plan_cleanup(struct planned_module **plan);

// How many orders the model cannot tell apart, in the module that has the most: at least 1.
size_t plan_close_count(const struct planned_module *plan);
// Sets each module's order to its close candidate of that rank, from 0, or to its best if it has
// fewer.
void plan_choose(struct planned_module *plan, size_t rank);

// An array of the functions that ran, in order, where they are in the linked file at `path`. Unlike
// the order file, it leaves the predicted ones out. Empty if that file has no symbols.
struct code_range *plan_code_in(const struct planned_module *planned, const char *path,
                                const struct symbol_search *symbols);

// Writes each module's order file, its form for `linker`, and the manifest. With NULL for the
// linker, each has its own.
MUST_USE struct error *plan_write(const struct planned_module *plan, const struct linker *linker,
                                  const char *folder);
// The same, for a batch that more files may join.
void plan_put_files(const struct planned_module *plan, const struct linker *linker,
                    const char *folder, struct batched_file **batch);
