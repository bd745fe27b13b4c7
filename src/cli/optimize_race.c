// The model's choice stands unless another order is proven better. The winner is then measured
// against the original afresh, so that the luck which picked it is no part of the claim.
#include "base/terminal.h"
#include "cli/optimize.h"

#include <math.h>

static const double share_of_budget = 0.25;
enum {
    MOST_CONTENDERS = 3
};

static char *algorithms_of(const struct planned_module *plan)
{
    AUTO_STRINGS char **names = NULL;
    EACH (planned, plan)
        strings_add_once(&names, planned->order.algorithm);
    return text_list(names, 3);
}

static struct error *link_challengers(struct optimization *job, struct proof_plan *plan,
                                      char ***names)
{
    for (size_t rank = 0; rank < plan->build_count; rank++) {
        plan_choose(job->plan, rank);
        arrput(*names, algorithms_of(job->plan));
        if (rank == 0)
            continue;
        AUTO_FREE char *purpose = text_format("in %s order", arrlast(*names));
        TRY(relinks_make_another(job, purpose, &plan->builds[rank]));
        TRY(proof_check_behaviour(plan, plan->builds[0], plan->builds[rank], job->trainings));
        TRY(proof_check_behaviour(plan, plan->builds[0], plan->builds[rank], job->tests));
    }
    return NULL;
}

static size_t winner_of(const struct test_proof *proofs, char *const *names)
{
    size_t winner = 0;
    for (size_t rank = 1; rank < arrlenu(names); rank++) {
        AUTO_FREE char *objection = proof_objection(proofs, rank);
        double ratio = proof_time_ratio(proofs, rank);
        say("%s order takes %.3f of the time of %s order, and is %sproven better", names[rank],
            ratio, names[0], objection ? "not " : "");
        if (!objection && (!winner || ratio < proof_time_ratio(proofs, winner)))
            winner = rank;
    }
    return winner;
}

struct error *race_contenders(struct optimization *job)
{
    struct proof_plan plan = proof_plan_of(job);
    plan.builds[0] = job->best;
    plan.build_count = MIN(plan_contender_count(job->plan), MOST_CONTENDERS);
    plan.with_cold = job->goal == GOAL_STARTUP;
    plan.seconds = job->budget * share_of_budget;
    if (plan.build_count < 2 || job->links_once)
        return NULL;
    double needed = proof_least_passes(&plan) * job->pass_seconds;
    if (needed > plan.seconds) {
        say("the model cannot separate %zu orders; with --budget %.0f they would be timed",
            plan.build_count, ceil(1.2 * needed / share_of_budget));
        return NULL;
    }

    AUTO_STRINGS char **names = NULL;
    TRY(link_challengers(job, &plan, &names));
    CLEANUP(proof) struct test_proof *proofs = NULL;
    TRY(proof_measure(&plan, "the orders against each other", &job->seconds_left, &proofs));
    size_t winner = winner_of(proofs, names);
    plan_choose(job->plan, winner);
    job->best = plan.builds[winner];
    return NULL;
}
