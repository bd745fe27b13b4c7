// symbolizer.h: the binaries behind a profile, and the names that they lend to a stripped
// recording.
#pragma once

#include "capture/profile.h"
#include "symbols/search/symbol_search.h"

// The recorded build with its symbols, from its recorded path or from `symbols`.
// Leaves `out` NULL if it is not at hand. It is an error if the user's paths have only another
// build.
MUST_USE struct error *recorded_binary_load(const struct profile_module *module,
                                            const struct symbol_search *symbols,
                                            struct binary **out);

// Set the first two and zero the rest. It keeps one build of each module loaded, for the next
// profile.
struct symbolizer {
    const struct symbol_search *symbols;
    char *const *binaries; // which may or may not be the recorded builds
    struct name_source *sources;
};

// Names the functions that were recorded by address, as far as their symbols can be found.
MUST_USE struct error *symbolize(struct symbolizer *symbolizer, struct profile *profile);
void symbolizer_cleanup(struct symbolizer *symbolizer);

// Errors for a capture of the portable recorder: if this module, or all of them, could not be
// named.
MUST_USE struct error *module_need_names(const struct profile_module *module,
                                         bool has_raw_addresses);
MUST_USE struct error *profile_need_names(const struct profile *profile);
