// hook_writer.h: prepares one function's hook, for the preloaded library to put in.
#pragma once

#include "heap/hook.h"
#include "record/modules/module.h"

// Appends to the array `out`. `head` gives the kind, the zone and the name. The error is only the
// reason, as a clause.
MUST_USE struct error *hook_write(struct module *module, const struct function *function,
                                  struct hook head, uint8_t **out);
