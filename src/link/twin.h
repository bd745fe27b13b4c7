// twin.h: the symbols of a module that its build strips.
//
// A twin is the linker's output before any stripping, with the build id of the module that ships.
// So a folder of twins serves wherever --symbols does.
#pragma once

#include "base/error.h"

// Has the shims that work in `job_folder` keep twins in `folder`.
MUST_USE struct error *twins_ask_for(const char *folder, const char *job_folder);
// That folder, for a shim; NULL if no twins are wanted. The caller frees it.
char *twins_wanted_in(const char *job_folder);

// Keeps the output of a link that did not strip. The caller frees `twin`.
MUST_USE struct error *twin_keep(const char *output, const char *folder, char **twin);
// Makes it the twin of the same link's stripped output, or removes it if their code differs.
MUST_USE struct error *twin_pair_with(const char *twin, const char *stripped);
