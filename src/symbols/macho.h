// macho.h: Apple's programs, libraries and dSYMs, thin or fat. Names keep their underscore.
#pragma once

#include "symbols/image.h"

// A dSYM's symbols, or the program or library that has its bundle's name; or NULL.
// The caller frees it.
char *macho_file_in_bundle(const char *folder);
// Whether one of its architectures is this build, and is not stripped.
bool macho_has_symbols_of(const struct image *image, const struct build_id *id);
