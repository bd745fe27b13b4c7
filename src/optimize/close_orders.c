#include "optimize/close_orders.h"

#include "base/terminal.h"
#include "base/text.h"
#include "measure/decision.h"

#include <math.h>

static const double share_of_budget = 0.25;
enum {
    MOST_CLOSE_ORDERS = 3
};

static char *algorithms_of(const struct planned_module *plan)
{
    AUTO_STRINGS char **names = NULL;
    EACH (planned, plan)
        strings_add_once(&names, planned->order.algorithm);
    return text_list(names, 3);
}

static struct error *link_challengers(struct builds *builds, struct layouts *sides, size_t count,
                                      char ***names)
{
    for (size_t rank = 0; rank < count; rank++) {
        plan_choose(builds->plan, rank);
        arrput(*names, algorithms_of(builds->plan));
        sides[rank].label = arrlast(*names);
        AUTO_FREE char *purpose = text_format("in %s order", sides[rank].label);
        if (rank > 0)
            TRY(builds_make(builds, purpose, true, sides[rank].slots));
    }
    return NULL;
}

static size_t winner_of(const struct judgement *judgements, char *const *names)
{
    size_t winner = 0;
    double least_cost = INFINITY;
    for (size_t rank = 1; rank < arrlenu(names); rank++) {
        struct decision decision = decide(judgements, arrlenu(judgements), rank, 0);
        double cost = decision_mean_cost(judgements, arrlenu(judgements), rank);
        if (decision.outcome == OUTCOME_MISBEHAVES)
            say("%s order does not behave as %s order does", names[rank], names[0]);
        else
            say("%s order costs %.3f of what %s order does, and is %sproven better", names[rank],
                cost, names[0], decision.outcome == OUTCOME_BETTER ? "" : "not ");
        if (decision.outcome == OUTCOME_BETTER && cost < least_cost) {
            winner = rank;
            least_cost = cost;
        }
    }
    return winner;
}

struct error *close_orders_compare(struct proof *proof, unsigned *best)
{
    struct builds *builds = proof->builds;
    const struct optimize_request *request = builds->request;
    AUTO_ARRAY struct criterion *criteria =
        criteria_of(request->criteria, request->goal == GOAL_STARTUP);
    struct layouts sides[MOST_CLOSE_ORDERS] = {{.slots = {*best}}};
    struct proof_plan plan = {"the orders against each other",
                              sides,
                              MIN(plan_close_count(builds->plan), MOST_CLOSE_ORDERS),
                              criteria,
                              .layouts = 1,
                              .seconds = request->budget * share_of_budget};
    if (plan.side_count < 2 || builds->links_once)
        return NULL;
    double needed = proof_least_seconds(proof, &plan);
    if (needed > plan.seconds) {
        say("the model cannot separate %zu orders; with --budget %.0f they would be timed",
            plan.side_count, ceil(1.2 * needed / share_of_budget));
        return NULL;
    }

    AUTO_STRINGS char **names = NULL;
    TRY(link_challengers(builds, sides, plan.side_count, &names));
    CLEANUP(judgements) struct judgement *judgements = NULL;
    TRY(proof_run(proof, &plan, &judgements));
    size_t winner = winner_of(judgements, names);
    plan_choose(builds->plan, winner);
    *best = sides[winner].slots[0];
    return proof_check_sources(proof);
}
