// module_choice.h: for the formats that hold one module.
#pragma once

#include "export/exporter.h"
#include "symbols/elf/elf_file.h"

// The one that the user named, or else the one with the greatest of `weights`, which count `what`.
MUST_USE struct error *module_choose(const struct export_job *job, const uint64_t *weights,
                                     const char *what, uint32_t *out);
// The same by branches, with its file, which must be the very build that was recorded.
MUST_USE struct error *module_choose_by_branches(const struct export_job *job, uint32_t *module,
                                                 struct elf_file *file);
