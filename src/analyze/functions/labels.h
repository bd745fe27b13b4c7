// labels.h: what to call each of a profile's functions. One with no name goes by its address.
#pragma once

#include "capture/profile.h"

enum label_flags {
    LABELS_DEMANGLED = 1,
    LABELS_BRIEF = 2,    // demangled, without parameters
    LABELS_DISTINCT = 4, // namesakes gain their source file, module or address: "init [net.c]"
};

struct labels {
    const char **names; // array, in step with the profile's functions
    struct arena arena;
};

struct labels labels_of(const struct profile *profile, enum label_flags flags);
// Distinct labels for two profiles, which are equal just where a function is the same in both.
void labels_of_both(const struct profile *profile, const struct profile *baseline,
                    enum label_flags flags, struct labels *out, struct labels *baseline_out);
void labels_cleanup(struct labels *labels);

// The file name of a function's module.
const char *module_label(const struct profile *profile, uint32_t function);
