// module_identity.h: are two modules of one file name builds of one program, or two programs?
//
// A new build adds functions, and an optimised one loses them, so what only one side lacks proves
// nothing. They are two programs if each lacks at least half of what the other ran. Programs that
// are mostly a common library pass that test, so the same goes for what their main() calls.
//
// What a side lacks is told by the file that is at its path now. Without that file, it takes two
// runs from main() on that have no other function in common.
#pragma once

#include "capture/profile.h"

struct kin {
    const char *path;
    const char **ran; // array of the names of functions
};

bool kinship_is_ruled_out(const struct kin *a, const struct kin *b);
// An array, for `ran`.
const char **kinship_names_in(const struct profile *profile, uint32_t module);
