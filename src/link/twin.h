// twin.h: the symbols of a module that its build strips.
//
// A twin is the linker's output before any stripping. A folder of twins serves as --symbols does.
#pragma once

#include "base/error.h"

// Has the shims that work in `job_folder` keep twins in `folder`.
MUST_USE struct error *twins_ask_for(const char *folder, const char *job_folder);
// That folder, for a shim; NULL if no twins are wanted. The caller frees it.
char *twins_wanted_in(const char *job_folder);
MUST_USE struct error *twin_keep(const char *output, const char *folder);
