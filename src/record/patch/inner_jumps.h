// inner_jumps.h: what jumps into some bytes of a module?
//
// To decode all its code would take seconds. So only the functions are decoded that have bytes
// which could be such a jump.
#pragma once

#include "arch/agent_code.h"
#include "record/modules/module.h"

// An array of the direct jumps and calls from one array of ranges into another, past their first
// bytes. Each range starts where a function does.
struct jump_guess *inner_jumps_find(const struct module *module, const struct code_range *sources,
                                    const struct code_range *ranges);
