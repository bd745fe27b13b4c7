#include "optimize/optimize.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/decision.h"
#include "optimize/close_orders.h"
#include "optimize/layouts.h"
#include "optimize/reach.h"

// Of the default budget: only a large gain in speed could come of a sliver, and that shows soon.
static const double share_for_a_sliver = 1.0 / 6;

void optimization_cleanup(struct optimization *job)
{
    builds_cleanup(&job->builds);
    training_cleanup(&job->training);
    judgements_cleanup(&job->judgements);
    free(job->rejection);
    offers_cleanup(&job->offers);
}

static struct error *make_orders(struct optimization *job)
{
    const struct optimize_request *request = job->request;
    TRY(plan_make(&(struct plan_inputs){&job->training.profile,
                                        .symbols = &request->run->record_options.symbols,
                                        .goal = request->goal, .folder = request->output},
                  &job->builds.plan));
    EACH (planned, job->builds.plan)
        say("%s: %s functions ran, %s spread over %s page%s; in order they need %s", planned->name,
            text_count(planned->order.function_count).text,
            text_bytes((double)planned->order.bytes).text,
            text_count(planned->order.before.pages).text, plural(planned->order.before.pages),
            text_count(planned->order.after.pages).text);
    AUTO_FREE char *sliver = reach_sliver(job->builds.plan, job->training.peak_rss);
    job->is_sliver = sliver;
    if (sliver)
        say("%s; expect next to no gain", sliver);
    return NULL;
}

static char *rejection_of(const struct optimization *job, const struct decision *decision)
{
    bool is_open = decision->outcome == OUTCOME_TOO_CLOSE;
    if (!job->is_sliver || !(is_open || decision->outcome == OUTCOME_NO_GAIN))
        return decision_reason(decision, 1);
    AUTO_FREE char *sliver = reach_sliver(job->builds.plan, job->training.peak_rss);
    return text_format("%s, and %s", sliver,
                       is_open ? "what that gains is too close to call" : "that is too small");
}

// With no criteria it only holds the relink to the original's behaviour.
static struct error *prove(struct optimization *job, struct proof *proof,
                           const struct proof_plan *plan)
{
    CLEANUP(judgements) struct judgement *judgements = NULL;
    TRY(proof_run(proof, plan, &judgements));
    struct decision decision = decide(judgements, arrlenu(judgements), 1, 0);
    job->misbehaves = decision.outcome == OUTCOME_MISBEHAVES;
    if (job->misbehaves || (plan->criteria && decision.outcome != OUTCOME_BETTER)) {
        free(job->rejection);
        job->rejection = rejection_of(job, &decision);
    }
    if (plan->criteria && !job->misbehaves)
        job->judgements = TAKE(judgements);
    return NULL;
}

// A build may stamp each link with its time. Only a second link of the old code can show that.
static struct error *prove_against_two_links(struct optimization *job, struct proof *proof,
                                             struct layouts sides[2], struct proof_plan *plan)
{
    say("the relink differs; seeing whether two links of the old code do too");
    free(job->rejection);
    job->rejection = plan->criteria ? NULL : reach_rules_out_gain(&job->builds);
    plan->layouts = 2;
    TRY(layouts_link(&job->builds, sides, plan));
    TRY(builds_end_with(&job->builds, &sides[1].slots[0]));
    return prove(job, proof, plan);
}

// Every build comes before the verdict, and the last is of the best order. So the files that are
// judged are the very ones that stay, and that the build's packages were made from.
static struct error *weigh(struct optimization *job, struct proof *proof, unsigned best)
{
    const struct optimize_request *request = job->request;
    struct builds *builds = &job->builds;
    bool is_promising = !job->rejection && !job->is_sliver;
    if (is_promising)
        TRY(close_orders_compare(proof, &best));
    struct layouts sides[] = {{"Before", {SLOT_ORIGINAL}}, {"After", {best}}};
    struct proof_plan plan = {"old against new", sides, COUNT_OF(sides), .layouts = 1};
    if (!job->rejection) {
        plan.criteria = request->criteria;
        TRY(layouts_make(proof, is_promising, sides, &plan));
    }
    TRY(offers_link(proof, is_promising, &job->offers));
    TRY(builds_end_with(builds, &sides[1].slots[0]));

    plan.seconds = proof->seconds_left - offers_seconds(proof, job->offers);
    if (job->is_sliver && request->rules->finishes_least_pairs)
        plan.seconds = request->budget * share_for_a_sliver;
    TRY(prove(job, proof, &plan));
    if (job->misbehaves && !plan.layouts_are_links && layouts_can_be_links(builds))
        TRY(prove_against_two_links(job, proof, sides, &plan));
    if (!job->misbehaves)
        TRY(offers_measure(proof, sides[1].slots[0], !job->rejection, job->offers));
    TRY(proof_check_sources(proof));
    return builds_put_back_as_built(builds, sides[1].slots[0]);
}

struct error *optimize_decide(struct optimization *job)
{
    const struct optimize_request *request = job->request;
    TRY(training_run(request, &job->training));
    TRY(make_orders(job));
    unsigned first = 0;
    TRY(builds_make_first(&job->builds, request, &job->training, &first));
    job->rejection = reach_rules_out_gain(&job->builds);
    CLEANUP(proof) struct proof proof = {0};
    TRY(proof_open(&proof, &job->builds));
    return weigh(job, &proof, first);
}

char *optimize_order_path(const struct optimization *job, const struct planned_module *planned)
{
    AUTO_FREE char *folder = path_resolve(job->request->output);
    return plan_file_path(folder, planned->name,
                          linker_named(builds_report(&job->builds, planned)->linker));
}

static struct error *write_orders(const struct optimization *job)
{
    TRY(plan_write(job->builds.plan, &linker_lld, job->request->output));
    EACH (planned, job->builds.plan) {
        const struct link_report *report = builds_report(&job->builds, planned);
        AUTO_FREE char *path = optimize_order_path(job, planned);
        if (linker_named(report->linker)->option)
            TRY(file_copy(report->linker_order_path, path));
    }
    return NULL;
}

struct error *optimize_conclude(struct optimization *job)
{
    TRY(signals_check());
    TRY(offers_write_sources(job->offers, job->request->output));
    if (job->rejection) {
        builds_undo(&job->builds);
        return signals_check();
    }
    TRY(write_orders(job));
    stash_commit(job->builds.stash);
    return NULL;
}
