#include "optimize/optimize.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/kept_link.h"
#include "link/manifest.h"
#include "measure/decision.h"
#include "optimize/close_orders.h"
#include "optimize/layouts.h"
#include "optimize/outset.h"
#include "optimize/reach.h"
#include "optimize/search.h"

// Of the default budget: only a large gain in speed could come of a sliver, and that shows soon.
static const double share_for_a_sliver = 1.0 / 6;

void optimization_cleanup(struct optimization *job)
{
    builds_cleanup(&job->builds);
    training_cleanup(&job->training);
    judgements_cleanup(&job->judgements);
    free(job->rejection);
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
        say("%s; expect next to no gain from it", sliver);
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
    job->is_worse = decision.outcome == OUTCOME_WORSE;
    if (job->misbehaves || (plan->criteria && decision.outcome != OUTCOME_BETTER)) {
        free(job->rejection);
        job->rejection = rejection_of(job, &decision);
    }
    if (plan->criteria && !job->misbehaves)
        job->judgements = TAKE(judgements);
    return NULL;
}

static void forget_verdict(struct optimization *job)
{
    judgements_cleanup(&job->judgements);
    free(job->rejection);
    job->rejection = NULL;
    job->misbehaves = job->is_worse = false;
}

// A build may stamp each link with its time. Only a second link of the old code can show that.
static struct error *prove_against_two_links(struct optimization *job, struct proof *proof,
                                             struct layouts sides[2], struct proof_plan *plan)
{
    say("the relink differs; seeing whether two links of the old code do too");
    forget_verdict(job);
    job->rejection = plan->criteria ? NULL : reach_rules_out_gain(&job->builds);
    plan->layouts = 2;
    TRY(layouts_link(&job->builds, sides, plan));
    TRY(builds_end_with(&job->builds, &sides[1].slots[0]));
    return prove(job, proof, plan);
}

// Every build comes before the verdict, and the last is of the best order. So the files that are
// judged are the very ones that stay, and that the build's packages were made from.
static struct error *weigh(struct optimization *job, struct proof *proof, unsigned *best)
{
    const struct optimize_request *request = job->request;
    struct builds *builds = &job->builds;
    struct layouts sides[] = {{"Before", {SLOT_ORIGINAL}}, {"After", {*best}}};
    struct proof_plan plan = {"old against new", sides, COUNT_OF(sides), .layouts = 1};
    if (!job->rejection) {
        plan.criteria = request->criteria;
        TRY(layouts_make(proof, !job->is_sliver, sides, &plan));
    }
    TRY(builds_end_with(builds, &sides[1].slots[0]));

    plan.seconds = proof->seconds_left;
    if (job->is_sliver && request->rules->finishes_least_pairs)
        plan.seconds = request->budget * share_for_a_sliver;
    TRY(prove(job, proof, &plan));
    if (job->misbehaves && !plan.layouts_are_links && layouts_can_be_links(builds))
        TRY(prove_against_two_links(job, proof, sides, &plan));
    *best = sides[1].slots[0];
    return proof_check_sources(proof);
}

// What was linked in on the model's word alone may be at fault, and should not cost the rest.
static struct error *weigh_without_untimed(struct optimization *job, struct proof *proof,
                                           unsigned *best)
{
    struct builds *builds = &job->builds;
    technique_set untimed = search_untimed(builds);
    if (!(job->misbehaves || job->is_worse) || !untimed || untimed == builds->techniques)
        return NULL;
    choice_settle(&builds->choice, untimed, STATE_REJECTED, "%s", job->rejection);
    AUTO_FREE char *names = technique_names(untimed);
    AUTO_FREE char *purpose = text_format("without %s", names);
    builds->techniques &= ~untimed;
    TRY(builds_make(builds, purpose, true, best));
    forget_verdict(job);
    proof->seconds_left = MAX(proof->seconds_left, job->request->budget / 2);
    return weigh(job, proof, best);
}

// What the search did not measure is divided as the model would.
static void settle_techniques(struct optimization *job)
{
    struct builds *builds = &job->builds;
    technique_set unmeasured = builds->techniques;
    double saved = judgements_memory_saved(job->judgements);
    EACH_TECHNIQUE_IN (id, builds->techniques) {
        const struct technique_outcome *outcome = &builds->choice.outcomes[id];
        saved -= outcome->is_saving_measured ? outcome->bytes_saved : 0;
        unmeasured &= ~(outcome->is_saving_measured ? TECHNIQUE_BIT(id) : 0);
    }
    choice_share_saving(&builds->choice, unmeasured, saved);
    if (builds->techniques == ONLY_FUNCTIONS)
        choice_settle(&builds->choice, ONLY_FUNCTIONS, STATE_APPLIED, "it is proven better");
    if (builds->techniques & TECHNIQUE_BIT(TECHNIQUE_DATA) && job->training.has_threads)
        text_append(&builds->choice.outcomes[TECHNIQUE_DATA].reason,
                    "; variables stay, as it can have threads");
    if (job->rejection)
        choice_settle(&builds->choice, builds->techniques, STATE_REJECTED, "%s", job->rejection);
    else
        job->remainder = remainder_of(builds, job->judgements);
}

static struct error *find_best(struct optimization *job, struct proof *proof, unsigned *best)
{
    struct builds *builds = &job->builds;
    if (!job->rejection && !job->is_sliver)
        TRY(close_orders_compare(proof, best));
    TRY(search_run(proof, best));
    if (builds->techniques & ~ONLY_FUNCTIONS && builds->replaced) {
        if (job->rejection)
            choice_settle(&builds->choice, builds->techniques & ONLY_FUNCTIONS, STATE_APPLIED,
                          "it comes with the rest, though by itself %s", job->rejection);
        forget_verdict(job);
        job->is_sliver = false;
    }
    return NULL;
}

struct error *optimize_decide(struct optimization *job)
{
    const struct optimize_request *request = job->request;
    TRY(training_run(request, &job->training));
    TRY(outset_explain(request, &job->training));
    TRY(make_orders(job));
    unsigned best = 0;
    TRY(builds_make_first(&job->builds, request, &job->training, &best));
    job->rejection = job->builds.techniques & ONLY_FUNCTIONS
                         ? reach_rules_out_gain(&job->builds)
                         : must_strdup("no technique but the order of functions has any to offer");
    CLEANUP(proof) struct proof proof = {0};
    TRY(proof_open(&proof, &job->builds));
    TRY(find_best(job, &proof, &best));
    TRY(weigh(job, &proof, &best));
    TRY(weigh_without_untimed(job, &proof, &best));
    TRY(builds_put_back_as_built(&job->builds, best));
    settle_techniques(job);
    return NULL;
}

char *optimize_order_path(const struct optimization *job, const struct planned_module *planned)
{
    AUTO_FREE char *folder = path_resolve(job->request->output);
    return plan_file_path(folder, planned->name, &linker_lld);
}

static struct error *write_orders(const struct optimization *job)
{
    const struct builds *builds = &job->builds;
    TRY(plan_write(builds->plan, &linker_lld, job->request->output));
    TRY(manifest_note_build(job->request->output, job->request->build));
    EACH (planned, builds->plan) {
        AUTO_FREE char *path = optimize_order_path(job, planned);
        TRY(kept_link_write(builds_report(builds, planned), builds_target(builds, planned), path));
    }
    return NULL;
}

// So that an offer can be taken up by hand too.
static struct error *write_offered_sources(const struct optimization *job)
{
    const struct builds *builds = &job->builds;
    technique_set offered = choice_in_state(&builds->choice, STATE_OFFERED);
    EACH (planned, job->misbehaves ? NULL : builds->plan) {
        AUTO_FREE char *path = optimize_order_path(job, planned);
        EACH_TECHNIQUE_IN (id, choice_for_module(&builds->choice, offered, planned->name)) {
            AUTO_FREE char *from = technique_file(id, builds_target(builds, planned)->order_path);
            AUTO_FREE char *to = technique_file(id, path);
            if (link_techniques[id]->source)
                TRY(folder_create(job->request->output, 0777) ?: file_copy(from, to));
        }
    }
    return NULL;
}

struct error *optimize_conclude(struct optimization *job)
{
    TRY(signals_check());
    TRY(write_offered_sources(job));
    if (job->rejection) {
        builds_undo(&job->builds);
        return signals_check();
    }
    TRY(write_orders(job));
    stash_commit(job->builds.stash);
    return NULL;
}
