// code_crc.h: the portable recorder's stand-in for a GNU build id.
//
// In memory a module has no sections, so the recorder cannot make the "code:" id that huddle gives
// such a file. It writes "crc:" and a checksum of the executable segments instead.
#pragma once

#include "capture/profile.h"
#include "symbols/search/symbol_search.h"

// Gives such a module its usual id, if its file is at its path, beside a capture, or among
// the array `binaries` or the search's paths.
void code_crc_identify(struct profile_module *module, char *const *binaries,
                       const struct symbol_search *symbols);
