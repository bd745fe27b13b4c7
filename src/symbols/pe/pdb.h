// pdb.h: the functions in a program database.
//
// Public symbols have the linker's names and no sizes. Each module's procedure records have sizes,
// and the statics too, but names as the source has them. A stripped PDB has only the former.
#pragma once

#include "symbols/image.h"
#include "symbols/label_set.h"

struct pdb_facts {
    bool is_x86, is_incremental;
};

// Adds the sections too, unless there are some.
MUST_USE struct error *pdb_add_labels(const struct image *image, struct label_set *labels,
                                      struct pdb_facts *out);
