// stripped.h: where a stripped module's symbols are: in a copy that the build left, or else only at
// its link. What is found joins the request's places for symbols.
#pragma once

#include "optimize/request.h"
#include "stash/source_watch.h"

struct original_build {
    struct source_watch *sources; // as it was built from them
    char *symbols;                // a folder with those that the build strips, or NULL
};

MUST_USE struct error *stripped_prepare_programs(const struct optimize_request *request,
                                                 struct original_build *original);
// For the other modules that turned out to be stripped. If any gets symbols, the recording is
// stale.
MUST_USE struct error *stripped_prepare_recorded(const struct optimize_request *request,
                                                 struct original_build *original,
                                                 const struct profile *profile, bool *is_stale);
