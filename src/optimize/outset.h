// outset.h: what an explanation of the start says, before anything is relinked.
#pragma once

#include "optimize/training.h"

// Says how much is within reach, and notes in `training` which techniques have time to gain. It
// does neither for a command that is more than a start. Only a signal makes it fail.
MUST_USE struct error *outset_explain(const struct optimize_request *request,
                                      struct training *training);
