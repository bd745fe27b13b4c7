// budget.h: limits on the metrics of zones, such as "frame/physics:p99=4ms" or "level=+10%".
#pragma once

#include "analyze/scope_metrics.h"

struct budget {
    const char *text;           // as it was written
    const char *pattern;        // see scopes_matching()
    const char *statistic_name; // NULL for a percentage that names none
    bool is_growth;             // over the baseline, by `limit` and `percent`
    uint64_t limit;
    double percent;
};

// A zeroed struct is empty.
struct budgets {
    struct budget *items; // array
    struct arena arena;
};
// Takes one budget, or @FILE with one on each line. A malformed one is wrong usage.
MUST_USE struct error *budgets_add(struct budgets *budgets, const char *argument);
void budgets_cleanup(struct budgets *budgets);

// The colon that a statistic would follow, or NULL. Those of `a::b` and `a\:b` are part of a name.
const char *budget_last_colon(const char *zone);

struct budget_job {
    const char *capture;
    const struct playback *playback, *baseline; // the second is empty if there is none
    bool prefers_memory;                        // for a percentage that names no statistic
};
// Tells of each zone that is over, and fails if one is, or if a budget fits none.
MUST_USE struct error *budgets_check(const struct budgets *budgets, const struct budget_job *job);
