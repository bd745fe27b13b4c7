// optimize_proof.h: for `optimize`: is one build better than another, on the user's tests?
#pragma once

#include "cli/timing.h"
#include "link/stash.h"

struct proof_plan {
    char *const *tests;    // array of commands
    char **const *modules; // where the array of paths for swap_to() is, which may still grow
    const struct timing_options *options;
    bool with_cold;
    enum stand_in builds[STAND_IN_COUNT]; // the sides, of which the first is the one to beat
    size_t build_count;
    double seconds;
};

struct test_proof {
    const char *command;
    struct comparison cold, warm; // `cold` has no rounds if it was left out
};

// Fails unless each command ends with the `new` modules as it does with the `old`.
MUST_USE struct error *proof_check_behaviour(const struct proof_plan *plan, enum stand_in old,
                                             enum stand_in new, char *const *commands);

// How often each test has to run for any verdict to be possible.
double proof_least_passes(const struct proof_plan *plan);
// Gives an array, with one entry for each test. Takes the time that it spends off `budget`.
MUST_USE struct error *proof_measure(const struct proof_plan *plan, const char *subject,
                                     double *budget, struct test_proof **out);
void proof_cleanup(struct test_proof **proofs);

// These four are for a proof of two sides.
void proof_say_caveats(const struct test_proof *proofs);
void proof_print(const struct test_proof *proofs);
json_t *proof_json(const struct test_proof *proofs);      // for the viewer
char *proof_differences(const struct test_proof *proofs); // a heap string of those that are proven
bool proof_finds_gain(const struct test_proof *proofs);   // whatever else is worse

// Why a side is not to be kept, or NULL if it is: one of cold time, warm time and peak RSS is
// proven better than the first side's, and none is proven worse. The caller frees it.
char *proof_objection(const struct test_proof *proofs, size_t side);
// The geometric mean of its time ratios.
double proof_time_ratio(const struct test_proof *proofs, size_t side);
