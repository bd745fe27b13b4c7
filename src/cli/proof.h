// proof.h: the last step of `optimize`. Is the relinked build better than the original?
#pragma once

#include "cli/timing.h"

struct proof_plan {
    char *const *tests;   // array of commands
    char *const *modules; // array of paths, ready for swap_to()
    const struct timing_options *options;
    bool with_cold;
};

struct test_proof {
    const char *command;
    struct comparison cold, warm; // `cold` has no rounds if it was left out
};

// Fails unless each command ends with the new modules as it does with the old.
MUST_USE struct error *proof_check_behaviour(const struct proof_plan *plan, char *const *commands);

// Gives an array, with one entry for each test.
MUST_USE struct error *proof_measure(const struct proof_plan *plan, struct test_proof **out);
void proof_cleanup(struct test_proof **proofs);

void proof_print(const struct test_proof *proofs);
// Why the relink is not to be kept, or NULL if it is: one of cold time, warm time and peak RSS is
// proven better, and none is proven worse. The caller frees it.
char *proof_objection(const struct test_proof *proofs);
