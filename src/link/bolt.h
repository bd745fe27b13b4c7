// bolt.h: runs BOLT, which rewrites a linked module with each function's blocks in a better order.
#pragma once

#include "base/error.h"

#define BOLT_PROGRAM "llvm-bolt"
#define BOLT_PACKAGE "bolt-19"

// Set the first two members, which are borrowed, and zero the rest.
struct bolt {
    const char *program, *profile;
    char **skipped;  // array: the functions that it has refused, which stay as they are
    size_t profiled; // functions, in the last run
};
void bolt_cleanup(struct bolt *bolt);

// `options` come on top of those for blocks, and end with NULL. The caller frees the strings.
char **bolt_command(const struct bolt *bolt, const char *input, const char *output,
                    const char *const *options);
// Success is no proof that the output works.
MUST_USE struct error *bolt_run(struct bolt *bolt, const char *input, const char *output,
                                const char *const *options);
