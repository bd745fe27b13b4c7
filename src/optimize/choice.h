// choice.h: which techniques are worth a link, by the model, and what has become of each.
#pragma once

#include "optimize/training.h"
#include "plan/plan.h"

enum technique_state {
    STATE_SKIPPED,
    STATE_OPEN, // it is yet to be tried
    STATE_APPLIED,
    STATE_OFFERED,
    STATE_REJECTED,
};
extern const char *const technique_state_names[];

struct technique_outcome {
    enum technique_state state;
    char *reason;                 // a clause
    char **modules;               // array: the names of those that it may pay for
    bool has_price;               // for some of them
    double bytes_saved;           // of resident memory
    bool is_saving_measured;      // rather than the model's
    struct judgement *judgements; // array, if it was timed by itself
};

// A zeroed struct needs its cleanup too.
struct choice {
    struct technique_outcome outcomes[TECHNIQUE_COUNT];
};

// The modules are judged as they are at their paths. `are_relinked` says that those are as the
// build links them with the functions in order, rather than the originals.
void choice_make(struct choice *choice, const struct optimize_request *request,
                 const struct planned_module *plan, const struct training *training,
                 bool are_relinked);
void choice_cleanup(struct choice *choice);

PRINTF_LIKE(4)
void choice_settle(struct choice *choice, technique_set set, enum technique_state state,
                   const char *reason, ...);
technique_set choice_in_state(const struct choice *choice, enum technique_state state);
technique_set choice_with_price(const struct choice *choice);
// Those of the set that may pay for one module.
technique_set choice_for_module(const struct choice *choice, technique_set set, const char *name);
// Divides a measured saving among the set, as the model would.
void choice_share_saving(struct choice *choice, technique_set set, double bytes);
