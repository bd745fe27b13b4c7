// runs.h: the runs by which `check` judges a build.
#pragma once

#include "measure/run/run.h"
#include "order/module_profile.h"

struct run_sources {
    char *const *captures, *const *trainings; // arrays of paths, and of shell commands
    const struct run_rules *rules;            // for the commands; its symbols are for both
};

// Records the first calls of an array of shell commands, and merges them into `sum`.
MUST_USE struct error *runs_record(char *const *commands, const struct run_rules *rules,
                                   struct profile *sum);
// Reads the captures and records the commands, as one merged profile. `out` starts zeroed.
MUST_USE struct error *runs_gather(const struct run_sources *sources, struct profile *out);

// What the runs did in this binary, which is the module called `name`; NULL if it did not run. A
// run of another link will do if the functions that ran are the same, and is an error otherwise.
MUST_USE struct error *runs_of_binary(const struct module_profiles *all,
                                      const struct binary *binary, const char *name,
                                      const struct module_profile **out);
