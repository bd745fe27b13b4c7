// Each offer is measured on top of the best order, and none stays in the user's build.
#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/signals.h"
#include "base/terminal.h"
#include "cli/optimize.h"
#include "link/offer.h"

#include <math.h>

static const double share_of_budget = 1.0 / 3;

#define OFFER_ADDRESS(name) &offer_##name,
static const struct offer *const offers[] = {EACH_OFFER(OFFER_ADDRESS)};

// A module that an offer may pay for.
struct offered_module {
    const struct planned_module *planned;
    char *source; // the text of the file to link in, or NULL
};

struct offer_trial {
    const struct offer *offer;
    struct offered_module *modules; // array, never empty
    struct proof_plan plan;
    bool is_linked;
    struct test_proof *proofs; // array; empty unless it was measured
    char *obstacle;            // why it was not, or NULL
};

void offers_cleanup(struct offer_trial **trials)
{
    EACH (trial, *trials) {
        EACH (module, trial->modules)
            free(module->source);
        arrfree(trial->modules);
        proof_cleanup(&trial->proofs);
        free(trial->obstacle);
    }
    arrfree(*trials);
}

static void consider_module(const struct optimization *job, const struct planned_module *planned,
                            struct offer_trial *trial)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!succeeded(elf_file_open(planned->path, &file)))
        return;
    const struct offer *offer = trial->offer;
    struct offer_subject subject = {&file, linker_named(report_of(job, planned)->linker),
                                    job->goal == GOAL_STARTUP ? 0 : planned->order.bytes};
    if (offer->may_pay(&subject) && !offer->has_taken(&file))
        arrput(trial->modules,
               ((struct offered_module){planned, offer->source ? offer->source(&subject) : NULL}));
}

static double seconds_needed(const struct optimization *job, const struct offer_trial *trial)
{
    return proof_least_passes(&trial->plan) * job->pass_seconds;
}

struct offer_trial *offers_select(const struct optimization *job)
{
    struct offer_trial *trials = NULL;
    for (size_t i = 0; i < COUNT_OF(offers) && !job->links_once; i++) {
        struct offer_trial trial = {offers[i], .plan = proof_plan_of(job)};
        trial.plan.build_count = 2;
        trial.plan.with_cold &= seconds_needed(job, &trial) <= job->budget * share_of_budget / 2;
        EACH (planned, job->plan)
            consider_module(job, planned, &trial);
        if (trial.modules)
            arrput(trials, trial);
    }
    return trials;
}

double offers_seconds(const struct optimization *job, const struct offer_trial *trials)
{
    double share = job->budget * share_of_budget;
    EACH (trial, trials)
        if (seconds_needed(job, trial) <= share)
            return share;
    return 0;
}

static char *source_path(const char *folder, const struct offer *offer,
                         const struct offered_module *module)
{
    AUTO_FREE char *name = text_format("%s%s", module->planned->name, offer->source_suffix);
    return path_join(folder, name);
}

static struct error *add_object(const struct optimization *job, const struct offer *offer,
                                const struct offered_module *module, char ***arguments)
{
    AUTO_FREE char *source = source_path(job->scratch, offer, module);
    AUTO_FREE char *object = text_format("%s.o", source);
    AUTO_FREE char *compiler = NULL;
    TRY(program_find("cc", &compiler));
    TRY(file_write(source, module->source, strlen(module->source)));
    char *argv[] = {compiler, "-O2", "-fPIC", "-c", source, "-o", object, NULL};
    int status;
    TRY(child_run(&(struct child_plan){.argv = argv, .output = STDERR_FILENO}, &status));
    if (status != 0)
        return error_new("cc cannot compile %s", path_name(source));
    arrput(*arguments, TAKE(object));
    return NULL;
}

static struct error *link_offer(struct optimization *job, struct offer_trial *trial)
{
    const struct offer *offer = trial->offer;
    EACH (module, trial->modules) {
        char ***arguments = &target_of(job, module->planned)->extra_arguments;
        for (const char *const *argument = offer->arguments; *argument; argument++)
            arrput(*arguments, must_strdup(*argument));
        if (module->source)
            TRY(add_object(job, offer, module, arguments));
    }
    AUTO_FREE char *purpose = text_format("with %s, only to measure that", offer->name);
    job->offer_built = offer->name;
    trial->plan.builds[0] = job->best;
    TRY(relinks_make_another(job, purpose, &trial->plan.builds[1]));
    EACH (module, trial->modules) {
        CLEANUP(elf_file) struct elf_file file = {0};
        TRY(elf_file_open(module->planned->path, &file));
        if (!offer->has_taken(&file))
            return error_new("this version of %s ignores the option",
                             report_of(job, module->planned)->linker);
    }
    trial->is_linked = true;
    return NULL;
}

static struct error *measure_offer(struct optimization *job, struct offer_trial *trial)
{
    const struct proof_plan *plan = &trial->plan;
    TRY(proof_check_behaviour(plan, plan->builds[0], plan->builds[1], job->trainings));
    TRY(proof_check_behaviour(plan, plan->builds[0], plan->builds[1], job->tests));
    return proof_measure(plan, trial->offer->name, &job->seconds_left, &trial->proofs);
}

// Only an interruption goes on as an error.
static struct error *note_obstacle(struct offer_trial *trial, struct error *err)
{
    if (!err || signals_pending())
        return err;
    proof_cleanup(&trial->proofs);
    trial->obstacle = TAKE(err->message);
    error_free(err);
    return NULL;
}

// All are linked before any is timed, so that the build's products hold an offer only briefly.
struct error *offers_try(struct optimization *job, struct offer_trial *trials, bool is_order_kept)
{
    double spare = MIN(job->seconds_left, job->budget * share_of_budget);
    size_t linked = 0;
    EACH (trial, trials) {
        if (trial->offer->needs_order && !is_order_kept)
            continue;
        double needed = seconds_needed(job, trial);
        if (needed > spare) {
            trial->obstacle = text_format("that takes about %.0f s more of --budget",
                                          ceil((needed - spare) / share_of_budget));
            continue;
        }
        struct error *err = link_offer(job, trial);
        EACH (target, job->relink.targets)
            strings_cleanup(&target->extra_arguments);
        TRY(note_obstacle(trial, err));
        spare -= trial->is_linked ? needed : 0;
        linked += trial->is_linked;
    }
    if (job->offer_built)
        TRY(relinks_return_to_best(job));

    EACH (trial, trials) {
        if (!trial->is_linked)
            continue;
        trial->plan.seconds = seconds_needed(job, trial) + spare / (double)linked;
        TRY(note_obstacle(trial, measure_offer(job, trial)));
    }
    return NULL;
}

static char *driver_flag(const struct offer *offer)
{
    char *flag = must_strdup("-Wl");
    for (const char *const *argument = offer->arguments; *argument; argument++)
        text_append(&flag, ",%s", *argument);
    return flag;
}

static struct error *print_offer(const struct optimization *job, const struct offer_trial *trial)
{
    const struct offer *offer = trial->offer;
    printf("\n%sAn offer, not applied: %s.%s\n", terminal_style(stdout, STYLE_GOOD), offer->name,
           terminal_style(stdout, STYLE_PLAIN));
    AUTO_FREE char *flag = driver_flag(offer);
    AUTO_FREE char *text = proof_differences(trial->proofs);
    text_append(&text, "The price: %s.\nIf that is acceptable:\n\n", offer->price);
    EACH (module, trial->modules) {
        text_append(&text, "    link %s with %s\n", path_name(module->planned->path), flag);
        if (!module->source)
            continue;
        AUTO_FREE char *path = source_path(job->output, offer, module);
        TRY(file_write(path, module->source, strlen(module->source)));
        text_append(&text, "    and add %s to its sources\n", path);
    }
    terminal_put(stdout, text);
    return NULL;
}

struct error *offers_present(const struct optimization *job, const struct offer_trial *trials)
{
    EACH (trial, trials) {
        const char *name = trial->offer->name;
        AUTO_FREE char *flag = driver_flag(trial->offer);
        AUTO_FREE char *note = NULL;
        if (trial->obstacle)
            note = text_format("\nNot measured: %s (%s); %s.\n", name, flag, trial->obstacle);
        else if (trial->proofs && !proof_finds_gain(trial->proofs))
            note = text_format("\nAlso tried: %s. It took %.3f of the time, and proved no gain.\n",
                               name, proof_time_ratio(trial->proofs, 1));
        else if (trial->proofs)
            TRY(print_offer(job, trial));
        if (note)
            terminal_put(stdout, note);
    }
    return NULL;
}
