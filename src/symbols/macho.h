// macho.h: Apple's programs, libraries and dSYMs, thin or fat. Names keep their underscore.
#pragma once

#include "symbols/image.h"

// The file of symbols inside a dSYM folder, or NULL. The caller frees it.
char *macho_file_in_dsym(const char *folder);
// Whether one of its architectures is this build, and is not stripped.
bool macho_has_symbols_of(const struct image *image, const struct build_id *id);
