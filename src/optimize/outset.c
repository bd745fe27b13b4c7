#include "optimize/outset.h"

#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "explain/explain.h"

// It takes nine runs at least.
static const double longest_run_seconds = 2, timing_seconds = 0.2;
static const double least_share = 0.01, promising_share = 0.03;

static void say_reach(const struct explanation *start)
{
    enum phase longest = 0;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        longest = start->phases[phase].ns > start->phases[longest].ns ? phase : longest;
    say("a %s start takes about %s, the largest part in %s; within reach are at most %s and %s",
        start->was_cold ? "cold" : "warm", text_ns(start->total_ns).text, phase_names[longest],
        text_ns(start->reach_ns).text, text_bytes((double)start->reach_bytes).text);
    const struct advice *top = start->advice;
    if (top && top->technique == TECHNIQUE_COUNT && top->most_ns > start->reach_ns)
        say("`huddle explain` sees up to %s beyond that reach: %s", text_ns(top->most_ns).text,
            top->action);
}

// These are the techniques that save the loader's time. Bound calls also speed steady work.
static void weigh_techniques(const struct optimize_request *request,
                             const struct explanation *start, struct training *training)
{
    technique_set weighed = TECHNIQUE_BIT(TECHNIQUE_UNUSED_LIBRARIES) |
                            TECHNIQUE_BIT(TECHNIQUE_SYMBOLIC) | TECHNIQUE_BIT(TECHNIQUE_NO_PIE);
    EACH_TECHNIQUE_IN (id, weighed) {
        double share = start->reach[id].most_ns / start->warm_ns;
        double memory_share = (double)start->reach[id].most_bytes / (double)start->peak_rss;
        bool is_bounded = arrlen(request->trainings) == 1 &&
                          (id != TECHNIQUE_SYMBOLIC || request->goal == GOAL_STARTUP);
        if (share >= promising_share)
            training->promising |= TECHNIQUE_BIT(id);
        else if (is_bounded && share < least_share && memory_share < least_share)
            training->futile |= TECHNIQUE_BIT(id);
    }
}

struct error *outset_explain(const struct optimize_request *request, struct training *training)
{
    if (request->goal == GOAL_SPEED || training->first_seconds > longest_run_seconds)
        return NULL;
    struct run_rules rules = *request->run;
    rules.printed = (struct printed_rule){0};
    struct explain_request ask = {request->trainings[0], &rules, request_times_cold_starts(request),
                                  timing_seconds, .least_rounds = 1};
    CLEANUP(explanation) struct explanation start = {0};
    if (!succeeded(explain(&ask, &start)) || start.traced_differently)
        return signals_check();
    say_reach(&start);
    weigh_techniques(request, &start, training);
    return NULL;
}
