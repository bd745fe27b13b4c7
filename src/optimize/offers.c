#include "optimize/offers.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"
#include "link/extra_object.h"
#include "measure/decision.h"

#include <math.h>

static const double share_of_budget = 1.0 / 3;

#define OFFER_ADDRESS(name) &offer_##name,
static const struct offer *const offers[] = {EACH_OFFER(OFFER_ADDRESS)};

void offers_cleanup(struct offer_trial **trials)
{
    EACH (trial, *trials) {
        EACH (module, trial->modules)
            free(module->source);
        arrfree(trial->modules);
        arrfree(trial->criteria);
        judgements_cleanup(&trial->judgements);
        free(trial->reason);
    }
    arrfree(*trials);
}

static void consider_module(const struct builds *builds, const struct planned_module *planned,
                            struct offer_trial *trial)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!succeeded(elf_file_open(planned->path, &file)))
        return;
    const struct offer *offer = trial->offer;
    struct offer_subject subject = {&file, linker_named(builds_report(builds, planned)->linker),
                                    builds->request->goal == GOAL_STARTUP ? 0
                                                                          : planned->order.bytes};
    if (offer->may_pay(&subject) && !offer->has_taken(&file))
        arrput(trial->modules,
               ((struct offered_module){planned, offer->source ? offer->source(&subject) : NULL}));
}

static struct proof_plan plan_of(const struct offer_trial *trial)
{
    return (struct proof_plan){trial->offer->name, .side_count = 2, trial->criteria, .layouts = 1};
}

static double seconds_needed(const struct proof *proof, const struct offer_trial *trial)
{
    struct proof_plan plan = plan_of(trial);
    return proof_least_seconds(proof, &plan);
}

static double share_of(const struct proof *proof)
{
    return fmin(proof->seconds_left, proof->builds->request->budget * share_of_budget);
}

static struct offer_trial consider(const struct proof *proof, const struct offer *offer)
{
    const struct optimize_request *request = proof->builds->request;
    struct offer_trial trial = {offer, .criteria = criteria_of(request->criteria, true)};
    if (seconds_needed(proof, &trial) > share_of(proof) / 2) {
        arrfree(trial.criteria);
        trial.criteria = criteria_of(request->criteria, false);
    }
    EACH (planned, proof->builds->plan)
        consider_module(proof->builds, planned, &trial);
    return trial;
}

char *offer_source_path(const char *folder, const struct offer *offer,
                        const struct offered_module *module)
{
    AUTO_FREE char *name = text_format("%s%s", module->planned->name, offer->source_suffix);
    return path_join(folder, name);
}

static struct error *add_arguments(struct builds *builds, const struct offer_trial *trial)
{
    EACH (module, trial->modules) {
        AUTO_FREE char *object = NULL;
        AUTO_FREE char *source =
            module->source ? offer_source_path(builds->scratch, trial->offer, module) : NULL;
        if (source)
            TRY(extra_object_make("cc", source, module->source, &object));
        char ***arguments = &builds_target(builds, module->planned)->extra_arguments;
        for (const char *const *argument = trial->offer->arguments; *argument; argument++)
            arrput(*arguments, must_strdup(*argument));
        if (object)
            arrput(*arguments, TAKE(object));
    }
    return NULL;
}

static struct error *link_offer(struct builds *builds, struct offer_trial *trial)
{
    TRY(add_arguments(builds, trial));
    AUTO_FREE char *purpose = text_format("with %s, only to measure that", trial->offer->name);
    TRY(builds_make(builds, purpose, true, &trial->slot));
    EACH (module, trial->modules) {
        CLEANUP(elf_file) struct elf_file file = {0};
        TRY(elf_file_open(module->planned->path, &file));
        if (!trial->offer->has_taken(&file))
            return error_new("this version of %s ignores the option",
                             builds_report(builds, module->planned)->linker);
    }
    trial->state = OFFER_LINKED;
    return NULL;
}

static void set_aside(struct offer_trial *trial, enum offer_state state, const char *reason)
{
    trial->state = state;
    trial->reason = must_strdup(reason);
}

static struct error *skip_after(const struct builds *builds, struct offer_trial *trial,
                                struct error *err)
{
    if (!err || builds_cannot_go_on(builds))
        return err;
    judgements_cleanup(&trial->judgements);
    set_aside(trial, OFFER_SKIPPED, err->message);
    error_free(err);
    return NULL;
}

static const char no_order[] = "it needs an order that pays";

struct error *offers_link(struct proof *proof, bool order_may_pay, struct offer_trial **out)
{
    struct builds *builds = proof->builds;
    for (size_t i = 0; i < COUNT_OF(offers); i++)
        arrput(*out, consider(proof, offers[i]));
    double spare = share_of(proof);
    EACH (trial, *out) {
        double needed = seconds_needed(proof, trial);
        AUTO_FREE char *no_time = text_format("that takes about %.0f s more of --budget",
                                              ceil((needed - spare) / share_of_budget));
        if (builds->links_once)
            set_aside(trial, OFFER_POINTLESS, "the modules are linked only once");
        else if (!trial->modules)
            set_aside(trial, OFFER_POINTLESS, "no module could gain from it");
        else if (trial->offer->needs_order && !order_may_pay)
            set_aside(trial, OFFER_POINTLESS, no_order);
        else if (needed > spare)
            set_aside(trial, OFFER_SKIPPED, no_time);
        else
            TRY(skip_after(builds, trial, link_offer(builds, trial)));
        EACH (target, builds->relink.targets)
            strings_cleanup(&target->extra_arguments);
        spare -= trial->state == OFFER_LINKED ? needed : 0;
    }
    return NULL;
}

double offers_seconds(const struct proof *proof, const struct offer_trial *trials)
{
    EACH (trial, trials)
        if (trial->state == OFFER_LINKED)
            return share_of(proof);
    return 0;
}

// A price is paid for any one gain, so a loss elsewhere is shown and does not veto.
static bool gains_anywhere(const struct judgement *judgements)
{
    EACH (judgement, judgements) {
        EACH (criterion, judgement->criteria) {
            struct contrast contrast = judgement_contrast(judgement, 1, 0, *criterion);
            if (!criterion->only_vetoes && contrast_proves(&contrast, VERDICT_FASTER))
                return true;
        }
    }
    return false;
}

static struct error *measure(struct proof *proof, unsigned best, double seconds,
                             struct offer_trial *trial)
{
    struct layouts sides[] = {{"Without", {best}}, {"With", {trial->slot}}};
    struct proof_plan plan = plan_of(trial);
    plan.sides = sides;
    plan.seconds = seconds;
    TRY(proof_run(proof, &plan, &trial->judgements));
    size_t count = arrlenu(trial->judgements);
    struct decision decision = decide(trial->judgements, count, 1, 0);
    bool behaves = decision.outcome != OUTCOME_MISBEHAVES;
    trial->state = behaves && gains_anywhere(trial->judgements) ? OFFER_PROVEN : OFFER_REJECTED;
    if (trial->state == OFFER_REJECTED)
        trial->reason = behaves ? text_format("it proved no gain: time and memory averaged "
                                              "%.3f of those with the order alone",
                                              decision_mean_cost(trial->judgements, count, 1))
                                : decision_reason(&decision, 1);
    return NULL;
}

struct error *offers_measure(struct proof *proof, unsigned best, bool is_order_kept,
                             struct offer_trial *trials)
{
    double spare = share_of(proof), linked = 0;
    EACH (trial, trials) {
        if (trial->state == OFFER_LINKED && trial->offer->needs_order && !is_order_kept)
            set_aside(trial, OFFER_POINTLESS, no_order);
        if (trial->state == OFFER_LINKED) {
            spare -= seconds_needed(proof, trial);
            linked++;
        }
    }
    EACH (trial, trials) {
        if (trial->state != OFFER_LINKED)
            continue;
        double seconds = seconds_needed(proof, trial) + fmax(spare, 0) / linked;
        TRY(skip_after(proof->builds, trial, measure(proof, best, seconds, trial)));
    }
    return NULL;
}

struct error *offers_write_sources(const struct offer_trial *trials, const char *folder)
{
    EACH (trial, trials) {
        EACH (module, trial->state == OFFER_PROVEN ? trial->modules : NULL) {
            if (!module->source)
                continue;
            AUTO_FREE char *path = offer_source_path(folder, trial->offer, module);
            TRY(folder_create(folder, 0777));
            TRY(file_write(path, module->source, strlen(module->source)));
        }
    }
    return NULL;
}
