#include "measure/judge.h"

#include "base/array.h"
#include "base/text.h"
#include "measure/session.h"

enum {
    PAGE_SIZE = 4096,
    COST_OF_A_COLD_RUN = 2, // in warm ones
};

size_t session_padding(struct session *session, size_t layout)
{
    size_t part = PAGE_SIZE / session->plan->layouts;
    return 1 + layout * part + random_below(&session->random, part);
}

double session_patience(const struct session *session, size_t side, bool is_cold)
{
    bool is_held = session->plan->holds_behaviour && side > 0;
    return is_held ? (10 + 50 * session->longest_first_run) * (is_cold ? 10 : 1) : 0;
}

void session_evict(const struct session *session, size_t side)
{
    EACH (module, session->needs[side].modules)
        session->plan->runner->evict(*module);
    EACH (file, session->needs[side].data)
        session->plan->runner->evict(*file);
}

struct criterion *criteria_of(const struct criterion *all, bool with_cold)
{
    struct criterion *chosen = NULL;
    EACH (criterion, all)
        if (!criterion->is_cold || with_cold || all->is_cold)
            arrput(chosen, *criterion);
    return chosen;
}

static void session_cleanup(struct session *session)
{
    EACH (needs, session->needs) {
        strings_cleanup(&needs->modules);
        strings_cleanup(&needs->data);
        arrfree(needs->statuses);
    }
    arrfree(session->needs);
    arrfree(session->first_numbers);
}

static struct judged_side judged_side_of(const struct side_plan *side)
{
    struct judged_side judged = {must_strdup(side->label), .reference = side->reference,
                                 .series = NOT_TIMED};
    judged.name = side->name ? must_strdup(side->name) : NULL;
    EACH (command, side->commands)
        text_append(&judged.command, "%s%s", judged.command ? "; " : "", *command);
    return judged;
}

static size_t verdict_count(const struct judge_plan *plan)
{
    return MAX(plan->comparisons * arrlenu(plan->criteria), 1);
}

struct error *judge(const struct judge_plan *plan, struct judgement *out)
{
    CLEANUP(session) struct session session = {plan, out, .random = {~plan->rules->seed}};
    EACH (side, plan->sides) {
        arrput(out->sides, judged_side_of(side));
        arrput(session.needs, (struct side_needs){0});
    }
    out->layouts = plan->layouts;
    out->verdict_count = verdict_count(plan);
    out->files_are_unknown = !plan->runner->can_observe;
    TRY(inspect_sides(&session));
    return plan->criteria ? time_sides(&session) : NULL;
}

double judge_least_passes(const struct judge_plan *plan)
{
    bool has_warm = false, has_cold = false;
    EACH (criterion, plan->criteria)
        *(criterion->is_cold ? &has_cold : &has_warm) = true;
    size_t rounds = least_pairs(ALPHA / (double)verdict_count(plan));
    return (double)(plan->layouts + rounds * (has_warm + COST_OF_A_COLD_RUN * has_cold));
}
