// stand_ins.h: kept files that a build can link with, in place of those that are missing or have a
// merge's conflicts.
#pragma once

#include "base/files/file_batch.h"

// A zeroed struct has none. The cleanup puts the folder back as it was, but for what is committed.
struct stand_ins {
    struct batched_file *conflicted; // a batch, of those files as they were
    char **missing;                  // array of paths
};

// `names` is an array of the folder's modules. `settled` gets each conflicted file with the first
// side of its conflicts.
MUST_USE struct error *stand_ins_put(struct stand_ins *stand_ins, const char *folder,
                                     char *const *names, struct batched_file **settled);
// Call after the last build.
void stand_ins_remove_missing(struct stand_ins *stand_ins);
// Commits a batch that has the `settled` files, or newer ones.
MUST_USE struct error *stand_ins_commit(struct stand_ins *stand_ins, struct batched_file *batch);
void stand_ins_cleanup(struct stand_ins *stand_ins);
