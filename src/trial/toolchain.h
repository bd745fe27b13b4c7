// toolchain.h: a C and a C++ compiler of one version, and the tools that go with them.
#pragma once

#include "base/error.h"

enum family {
    FAMILY_GCC,
    FAMILY_CLANG,
    FAMILY_COUNT,
};

struct toolchain {
    enum family family;
    char *c, *cxx; // paths; NULL for one that is not installed
    char *name;    // "gcc-12.2.0"
    char *banner;  // the first line of --version
    int major;
};

// From either of its compilers, by name or path. `out` starts zeroed.
MUST_USE struct error *toolchain_open(const char *compiler, struct toolchain *out);
// The family's usual compiler, or else its newest. It has none if nothing is installed.
struct toolchain toolchain_of_family(enum family family);
void toolchain_cleanup(struct toolchain *toolchain);

// The path of an LLVM tool, which for Clang is of its own version; or NULL. The caller frees it.
char *toolchain_tool(const struct toolchain *toolchain, const char *name);

bool compiler_is_cxx(const char *path);
