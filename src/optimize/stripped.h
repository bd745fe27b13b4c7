// stripped.h: where a stripped module's symbols are: in a copy that the build left, or else only at
// its link. What is found joins the request's places for symbols.
#pragma once

#include "optimize/training.h"

MUST_USE struct error *stripped_prepare_programs(const struct optimize_request *request,
                                                 struct training *training);
// For the other modules that turned out to be stripped. If any gets symbols, the recording is
// stale.
MUST_USE struct error *stripped_prepare_recorded(const struct optimize_request *request,
                                                 struct training *training, bool *is_stale);
