// input_list.h: arguments that stand for many inputs, as AOSP's merge script takes them.
//
// `^FOLDER` is every file in a folder. `@FILE` has a line of `PATH` or `PATH,WEIGHT` for each, and
// with weights it needs no @. Paths start from the list's own folder, or else the current one.
#pragma once

#include "base/error.h"

struct input_list {
    char **paths;    // array of heap strings
    double *weights; // array, in step with it
};

// `arguments` is NULL-terminated. Any other than these is one input, of weight 1.
MUST_USE struct error *input_list_expand(char *const *arguments, struct input_list *out);
void input_list_cleanup(struct input_list *list);
