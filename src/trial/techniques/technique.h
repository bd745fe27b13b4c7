// technique.h: the optimisations that a trial knows. A new combination is one row in technique.c.
#pragma once

#include "trial/state.h"

struct build;

// One part of a technique. Any of its functions may be NULL.
struct stage {
    // Does this machine have the tools?
    struct error *(*check)(struct variant *variant);
    // Gets the profile, and adds the flags.
    struct error *(*before_build)(const struct trial *trial, struct variant *variant,
                                  struct build *build);
    // Rewrites the modules, and verifies that the profile was used.
    struct error *(*after_build)(const struct trial *trial, struct variant *variant,
                                 const struct build *build);
};

extern const struct stage stage_instrument, stage_pgo, stage_no_speculation;
extern const struct stage stage_line_tables, stage_autofdo;
extern const struct stage stage_bolt, stage_bolt_samples;
extern const struct stage stage_order;

enum {
    MOST_STAGES = 2
};

struct trial_technique {
    const char *name;
    const struct stage *stages[MOST_STAGES + 1]; // NULL-terminated
    const char *source;                          // the earlier row that is run for its profile
    const char *unspeculated;                    // the row that differs only in not speculating
    bool is_for_each_set;
    bool is_never_shipped;
};

extern const struct trial_technique techniques[]; // ends in a zeroed row
