// allocator_hooks.h: follows the functions of an allocator that preloading does not reach.
//
// Those are all of one that is linked into a program, and those that a library such as jemalloc
// has besides the malloc family.
#pragma once

#include "record/modules/module.h"

bool module_has_allocator(const struct module *module); // other than glibc's or a sanitizer's
// Adds to the array all its hooks or, with a warning, none: half of them would show false leaks.
// The module needs its functions.
void allocator_hooks_write(struct module *module, uint8_t **out);
