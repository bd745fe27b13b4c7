// naming.h: the binaries behind a profile, and the names that they lend to a stripped recording.
#pragma once

#include "capture/profile.h"

// The recorded build with its symbols, from its recorded path or from `places` (see debug_file.h).
// Leaves `out` NULL if it is not at hand. It is an error if `places` has only another build.
MUST_USE struct error *recorded_binary_load(const struct profile_module *module,
                                            char *const *places, struct binary **out);

// Set the two arrays and zero the rest. It keeps one build of each module loaded, for the next
// profile.
struct namer {
    char *const *places;
    char *const *binaries; // which may or may not be the recorded builds
    struct name_source *sources;
};

// Names the functions that were recorded by address, as far as their symbols can be found.
MUST_USE struct error *namer_name(struct namer *namer, struct profile *profile);
void namer_cleanup(struct namer *namer);

// Errors for a capture of the portable recorder: if this module, or all of them, could not be
// named.
MUST_USE struct error *module_need_names(const struct profile_module *module, bool has_places);
MUST_USE struct error *profile_need_names(const struct profile *profile);
