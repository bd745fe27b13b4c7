// unstripped_link.h: the symbols of a module that its build strips.
//
// An unstripped link is the linker's output before any stripping. A folder of unstripped links
// serves as --symbols does.
#pragma once

#include "symbols/elf/elf_file.h"

// Has the shims that work in `job_folder` keep unstripped links in `folder`.
MUST_USE struct error *unstripped_links_ask_for(const char *folder, const char *job_folder);
// That folder, for a shim; NULL if no unstripped links are wanted. The caller frees it.
char *unstripped_links_wanted_in(const char *job_folder);
MUST_USE struct error *unstripped_link_keep(const char *output, const char *folder);
// Opens the one that `folder` has for the output, or else the output. `folder` may be NULL.
MUST_USE struct error *unstripped_link_open(const char *output, const char *folder,
                                            struct elf_file *out);
