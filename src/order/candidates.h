// candidates.h: which algorithms suit a goal, and which of their orders is best?
#pragma once

#include "order/model.h"

enum goal {
    GOAL_BOTH,
    GOAL_STARTUP,
    GOAL_SPEED,
    GOAL_UNKNOWN,
};
extern const char *const goal_names[]; // NULL-terminated, as is the next

enum algorithm {
    ALGORITHM_AUTO, // all that suit the goal and the captures
    ALGORITHM_FIRST_CALL,
    ALGORITHM_BALANCED,
    ALGORITHM_GROUPS,
    ALGORITHM_C3,
    ALGORITHM_CDSORT,
    ALGORITHM_BLEND,
    ALGORITHM_COUNT,
};
extern const char *const algorithm_names[];
bool algorithm_needs_calls(enum algorithm algorithm); // or samples

struct candidate {
    enum algorithm algorithm;
    uint32_t *sequence; // of all that ran
    struct layout_cost cost;
    bool is_close; // the model cannot tell it from the best, so only timing can
};

// An array of at least one, with no sequence twice. The close ones come first, and the first of
// all is the one to take untimed. Without calls or samples, the goal is start-up.
struct candidate *candidates_make(const struct workload *workload, enum goal goal,
                                  enum algorithm algorithm);
// Whether another order, of that cost, is close to the first.
bool candidates_would_admit(const struct candidate *candidates, struct layout_cost cost,
                            enum goal goal);
void candidates_cleanup(struct candidate **candidates);
