// request.h: what the user asked `optimize` for. Its arrays and strings are borrowed.
#pragma once

#include "link/techniques/technique.h"
#include "measure/judge.h"
#include "order/candidates.h"

struct optimize_request {
    const char *build;
    const char *clean_build; // or NULL
    bool may_recompile;      // so there is no need to ask
    bool links_once;
    bool refreshes; // the techniques are those listed in `output`, and nothing is timed
    char *const *trainings, *const *tests; // arrays of commands
    char *const *names;                    // array, as in struct side_plan: one for each test
    const char *output;
    enum goal goal;
    technique_set accepted, without;
    technique_set named; // among the accepted: these are tried even if little is expected of them

    struct run_rules *run; // its paths for symbols may grow
    const struct judge_rules *rules;
    const struct criterion *criteria; // array
    size_t layouts;                   // 0 for as many as there is time for
    double budget;
};

static inline bool request_times_cold_starts(const struct optimize_request *request)
{
    EACH (criterion, request->criteria)
        if (criterion->is_cold)
            return true;
    return false;
}
