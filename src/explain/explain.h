// explain.h: runs a command in all the ways that an explanation takes.
#pragma once

#include "explain/explanation.h"

// `out` needs its cleanup either way, and borrows the request.
MUST_USE struct error *explain(const struct explain_request *request, struct explanation *out);
