// autofdo.h: what the autofdo export needs, for those who want to know before they record.
#pragma once

#include "base/error.h"

// The llvm-profgen that it will run.
MUST_USE struct error *profgen_find(char **out);
