// arguments.h: how much of its caller's stack can a function read?
//
// A wrapper has to copy that much. The answer comes from the code and its unwind rules, so it
// needs no debug information, and errs on the side of "there may be more".
#pragma once

#include "heap/hook.h"
#include "record/modules/module.h"

struct stack_arguments stack_arguments_of(struct module *module, const struct function *function);
