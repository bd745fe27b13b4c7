// inlining.h: has the compiler inlined a function? Only debug information can tell.
#pragma once

#include "record/modules/module.h"

// `wanted` is as for name_is_meant_by(). Given a `copy` that is not inlined, it looks only at the
// source file of that, which is quick.
bool module_has_inlined(const struct module *module, char *const *symbol_paths, const char *wanted,
                        const struct function *copy);
