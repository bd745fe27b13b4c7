#include "optimize/search.h"

#include "base/clock.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/decision.h"
#include "optimize/block_profiles.h"

#include <math.h>

static const double share_of_budget = 0.5;

struct search {
    struct proof *proof;
    struct builds *builds;
    struct choice *choice;
    struct layouts best; // of the builds' `techniques`
    bool links_differ;   // in what the program does, even if nothing changes; so each is made twice
    bool has_second_link; // of the best
    technique_set accepted;
    double seconds; // of the budget that are left for the search
    size_t steps;   // that are left
};

// Some techniques on top of the best.
struct step {
    technique_set set;
    unsigned slot;
    double link_seconds;
    struct criterion *criteria;   // array; empty if there is no time for them
    struct judgement *judgements; // array
    char *failure;                // why it could not be linked or run, or NULL
    struct decision decision;
};

static void step_cleanup(struct step *step)
{
    arrfree(step->criteria);
    judgements_cleanup(&step->judgements);
    free(step->failure);
}

static size_t count_of(technique_set set)
{
    return (size_t)__builtin_popcount(set);
}

// Drops from the builds' `techniques` those that the last build did not get.
static void note_link(struct builds *builds)
{
    technique_set got = 0;
    EACH (planned, builds->plan)
        got |= builds_report(builds, planned)->applied.set;
    EACH (planned, builds->plan) {
        const struct applied_techniques *applied = &builds_report(builds, planned)->applied;
        EACH_TECHNIQUE_IN (id, builds->techniques) {
            if (!applied->obstacles[id])
                continue;
            strings_remove(&builds->choice.outcomes[id].modules, planned->name);
            choice_settle(&builds->choice, TECHNIQUE_BIT(id) & ~got, STATE_SKIPPED, "%s",
                          applied->obstacles[id]);
        }
    }
    builds->techniques &= got;
}

technique_set search_untimed(const struct builds *builds)
{
    technique_set set = 0;
    EACH_TECHNIQUE_IN (id, builds->techniques & ~ONLY_FUNCTIONS)
        set |= builds->choice.outcomes[id].is_saving_measured ? 0 : TECHNIQUE_BIT(id);
    return set;
}

static double seconds_needed(const struct search *search, const struct criterion *criteria)
{
    struct proof_plan plan = {.side_count = 2, .criteria = criteria, .layouts = 1};
    return proof_least_seconds(search->proof, &plan);
}

// Cold runs are the first to go when time is short. Empty if there is none even for the others.
static struct criterion *criteria_in_time(const struct search *search)
{
    const struct criterion *all = search->builds->request->criteria;
    struct criterion *criteria = criteria_of(all, true);
    if (seconds_needed(search, criteria) <= search->seconds / (double)search->steps)
        return criteria;
    arrfree(criteria);
    criteria = criteria_of(all, false);
    if (seconds_needed(search, criteria) > search->seconds)
        arrfree(criteria);
    return criteria;
}

static struct error *record_for(struct search *search, technique_set set)
{
    struct builds *builds = search->builds;
    if (!(set & TECHNIQUE_BIT(TECHNIQUE_BLOCKS)))
        return NULL;
    TRY(builds_put_in_place(builds, search->best.slots[0]));
    return block_profiles_make(builds->request, search->choice, builds->plan, builds->scratch);
}

static struct error *link_step(struct search *search, struct step *step)
{
    struct builds *builds = search->builds;
    TRY(record_for(search, step->set));
    technique_set best = builds->techniques;
    AUTO_FREE char *names = technique_names(step->set);
    double left = search->proof->seconds_left + (double)(search->steps + 1) * builds->seconds;
    AUTO_FREE char *purpose = text_format("with %s (about %.0f s to go)", names, ceil(left));
    builds->techniques |= step->set;
    double start = clock_now();
    CLEANUP(error) struct error *err = builds_make(builds, purpose, true, &step->slot);
    step->link_seconds = clock_now() - start;
    EACH (planned, err ? NULL : builds->plan)
        if (!err && builds_report(builds, planned)->failed_with_techniques)
            err = error_new("the link fails with it");
    if (!err)
        note_link(builds);
    step->set &= builds->techniques;
    builds->techniques = best;
    return TAKE(err);
}

static struct error *judge_step(struct search *search, struct step *step)
{
    struct builds *builds = search->builds;
    if (search->links_differ && !search->has_second_link)
        TRY(builds_make(builds, "once more, to see what any two links differ in", true,
                        &search->best.slots[1]));
    search->has_second_link = search->links_differ;
    AUTO_FREE char *names = technique_names(step->set);
    struct layouts sides[] = {search->best, {"With", {step->slot, step->slot}}};
    struct proof_plan plan = {
        names,
        sides,
        COUNT_OF(sides),
        step->criteria,
        .layouts = 1 + search->links_differ,
        .has_two_links = search->links_differ,
        .seconds = fmax(search->seconds / (double)search->steps,
                        step->criteria ? seconds_needed(search, step->criteria) : 0),
    };
    double before = search->proof->seconds_left;
    judgements_cleanup(&step->judgements);
    TRY(proof_run(search->proof, &plan, &step->judgements));
    search->seconds = fmax(search->seconds - (before - search->proof->seconds_left), 0);
    TRY(proof_check_sources(search->proof));
    step->decision = decide(step->judgements, arrlenu(step->judgements), 1, 0);
    if (step->decision.outcome != OUTCOME_MISBEHAVES || search->links_differ)
        return NULL;
    search->links_differ = true;
    return judge_step(search, step);
}

static struct error *take_step(struct search *search, struct step *step)
{
    CLEANUP(error) struct error *err = link_step(search, step);
    if (!err && step->set)
        err = judge_step(search, step);
    search->steps--;
    if (err && builds_cannot_go_on(search->builds))
        return TAKE(err);
    step->failure = err ? TAKE(err->message) : NULL;
    return NULL;
}

static bool loses(const struct step *step)
{
    return step->failure || step->decision.outcome == OUTCOME_MISBEHAVES ||
           step->decision.outcome == OUTCOME_WORSE;
}

static bool is_untimed(const struct step *step)
{
    return !loses(step) && (!step->criteria || step->decision.outcome == OUTCOME_TOO_FEW_RUNS);
}

// A price is paid for any one gain, so a loss elsewhere need not veto. Gives the product of all the
// proven ratios too.
static bool gains_anywhere(const struct judgement *judgements, double *net_cost)
{
    bool gains = false;
    *net_cost = 1;
    EACH (judgement, judgements) {
        EACH (criterion, judgement->criteria) {
            struct contrast contrast = judgement_contrast(judgement, 1, 0, *criterion);
            double factor = fmax(contrast.estimate.ratio, 1 / contrast.estimate.ratio);
            if (contrast_proves(&contrast, VERDICT_SLOWER))
                *net_cost *= factor;
            if (!criterion->only_vetoes && contrast_proves(&contrast, VERDICT_FASTER)) {
                *net_cost /= factor;
                gains = true;
            }
        }
    }
    return gains;
}

static void adopt(struct search *search, const struct step *step, const char *reason)
{
    search->builds->techniques |= step->set;
    search->builds->seconds = fmax(search->builds->seconds, step->link_seconds);
    search->best.slots[0] = step->slot;
    search->has_second_link = false;
    choice_settle(search->choice, step->set, STATE_APPLIED, "%s", reason);
}

static void note_gain(struct search *search, const struct step *step)
{
    choice_share_saving(search->choice, step->set, judgements_memory_saved(step->judgements));
}

static void reject(struct search *search, const struct step *step)
{
    AUTO_FREE char *reason =
        step->failure ? must_strdup(step->failure) : decision_reason(&step->decision, 1);
    choice_settle(search->choice, step->set, step->failure ? STATE_SKIPPED : STATE_REJECTED, "%s",
                  reason);
}

static const char untimed[] = "it is proven only with the rest, for lack of time";

static struct error *try_together(struct search *search, technique_set set)
{
    CLEANUP(step) struct step step = {set, .criteria = criteria_in_time(search)};
    TRY(take_step(search, &step));
    if (!step.set)
        return NULL;
    if (loses(&step) && count_of(step.set) > 1) {
        say("together they %s, so each is tried by itself", step.failure ? "fail" : "lose");
        search->steps += count_of(step.set);
        EACH_TECHNIQUE_IN (id, step.set)
            TRY(try_together(search, TECHNIQUE_BIT(id)));
    } else if (is_untimed(&step)) {
        adopt(search, &step, untimed);
    } else if (!loses(&step) && step.decision.outcome == OUTCOME_BETTER) {
        AUTO_FREE char *gains = judgements_differences(step.judgements);
        AUTO_FREE char *reason =
            text_format("%s%s", count_of(step.set) > 1 ? "together, " : "", gains);
        adopt(search, &step, reason);
        note_gain(search, &step);
    } else {
        reject(search, &step);
    }
    return NULL;
}

static struct error *try_at_price(struct search *search, enum technique_id id)
{
    const struct optimize_request *request = search->builds->request;
    struct technique_outcome *outcome = &search->choice->outcomes[id];
    CLEANUP(step) struct step step = {TECHNIQUE_BIT(id), .criteria = criteria_in_time(search)};
    bool is_accepted = search->accepted & step.set;
    if (!step.criteria && !is_accepted) {
        AUTO_ARRAY struct criterion *least = criteria_of(request->criteria, false);
        choice_settle(search->choice, step.set, STATE_SKIPPED,
                      "that takes about %.0f s more of --budget",
                      ceil((seconds_needed(search, least) - search->seconds) / share_of_budget));
        search->steps--;
        return NULL;
    }
    TRY(take_step(search, &step));
    if (!step.set)
        return NULL;
    bool works = !step.failure && step.decision.outcome != OUTCOME_MISBEHAVES;
    double net_cost = 1;
    if (is_accepted && is_untimed(&step)) {
        adopt(search, &step, untimed);
        return NULL;
    }
    if (!works || !gains_anywhere(step.judgements, &net_cost)) {
        reject(search, &step);
        return NULL;
    }
    AUTO_FREE char *gains = judgements_differences(step.judgements);
    if (!is_accepted)
        choice_settle(search->choice, step.set, STATE_OFFERED, "%s, but %s", gains,
                      link_techniques[id]->price);
    else if (net_cost < 1)
        adopt(search, &step, gains);
    else
        choice_settle(search->choice, step.set, STATE_REJECTED, "it loses more than it gains: %s",
                      gains);
    note_gain(search, &step);
    outcome->judgements = TAKE(step.judgements);
    return NULL;
}

// The build has these by itself, and goes on using their files until they are replaced.
static struct error *carry_over(struct search *search)
{
    struct builds *builds = search->builds;
    technique_set kept = choice_in_state(search->choice, STATE_APPLIED) & ~builds->techniques;
    EACH (planned, builds->plan) {
        AUTO_FREE char *order_path =
            plan_file_path(builds->request->output, planned->name, &linker_lld);
        EACH_TECHNIQUE_IN (id, choice_for_module(search->choice, kept, planned->name)) {
            AUTO_FREE char *from = technique_file(id, order_path);
            AUTO_FREE char *to = technique_file(id, builds_target(builds, planned)->order_path);
            if (from && path_is_file(from))
                TRY(file_copy(from, to));
        }
    }
    warn_of(record_for(search, kept));
    builds->techniques |= kept;
    double start = clock_now();
    TRY(kept ? builds_make(builds, "with what it had", true, search->best.slots) : NULL);
    builds->seconds = fmax(builds->seconds, clock_now() - start);
    return NULL;
}

// A build that links under `link-in-order` pays the prices in its list already.
static technique_set accepted_by_build(const struct builds *builds)
{
    technique_set all = 0;
    EACH (report, builds->relink.reports) {
        technique_set listed = 0;
        if (*report->launcher_order)
            error_free(techniques_read(report->launcher_order, &listed));
        all |= listed;
    }
    return all;
}

static void settle_after_one_link(struct builds *builds)
{
    struct choice *choice = &builds->choice;
    note_link(builds);
    choice_settle(choice, builds->techniques & ~ONLY_FUNCTIONS, STATE_APPLIED,
                  "it is proven with the rest");
    choice_settle(choice, choice_in_state(choice, STATE_OPEN), STATE_SKIPPED,
                  "the modules are linked only once");
}

struct error *search_run(struct proof *proof, unsigned *best)
{
    struct builds *builds = proof->builds;
    const struct optimize_request *request = builds->request;
    if (builds->links_once) {
        settle_after_one_link(builds);
        return NULL;
    }
    struct choice *choice = &builds->choice;
    TRY(builds_put_in_place(builds, *best));
    choice_make(choice, request, builds->plan, builds->training, true);
    struct search search = {proof,
                            builds,
                            choice,
                            {"Without", {*best}},
                            .accepted = request->accepted | accepted_by_build(builds),
                            .seconds =
                                fmin(proof->seconds_left, request->budget * share_of_budget)};
    TRY(carry_over(&search));

    technique_set open = choice_in_state(choice, STATE_OPEN),
                  priced = open & choice_with_price(choice);
    search.steps = (open != priced) + count_of(priced);
    if (open != priced)
        TRY(try_together(&search, open & ~priced));
    EACH_TECHNIQUE_IN (id, priced & search.accepted)
        TRY(try_at_price(&search, id));
    EACH_TECHNIQUE_IN (id, priced & ~search.accepted)
        TRY(try_at_price(&search, id));
    *best = search.best.slots[0];
    return NULL;
}
