// optimize.h: the steps of `optimize`, in order, and what each leaves for the next.
#pragma once

#include "cli/optimize_proof.h"
#include "cli/optimize_rebuild.h"
#include "link/plan.h"

struct optimization {
    // What the user asked for.
    struct rebuild_plan builds;
    char **trainings, **tests; // arrays of borrowed commands
    const char *output;
    int goal;
    bool links_once;
    struct timing_options timing;

    struct profile profile;      // of all the training runs
    struct planned_module *plan; // in the end, only the modules that were relinked
    char *scratch;               // the folder with the order files
    char *twins;                 // and the one for the symbols that the build strips, or NULL
    struct relink relink;
    struct stash *stash;
    char **replaced;         // array: the files of those modules
    enum stand_in best;      // the relink that is to be set against the original
    enum stand_in built;     // the one that the build made last
    enum stand_in unused;    // the first that none has taken
    const char *offer_built; // the name of an offer that the build's products have, or NULL

    json_t *results; // of old against new

    double budget, seconds_left;
    double pass_seconds; // to run each test once
};

// optimize_training.c
MUST_USE struct error *training_check_early(struct optimization *job);
MUST_USE struct error *training_build(const struct optimization *job);
MUST_USE struct error *training_record(struct optimization *job);

// optimize_stripped.c: finds the symbols that the build strips.
MUST_USE struct error *stripped_prepare_programs(struct optimization *job);
// For the other modules that turned out to be stripped. If any gets symbols, the recording is
// stale.
MUST_USE struct error *stripped_prepare_recorded(struct optimization *job, bool *is_stale);

// optimize_relinks.c: the first relink is with the model's choice, and becomes `best`.
MUST_USE struct error *relinks_make_first(struct optimization *job);
// Why the linked addresses promise no gain, or NULL. The caller frees it.
char *relinks_objection(const struct optimization *job);
// Builds with the plan's orders and the targets' arguments as they are now.
MUST_USE struct error *relinks_make_another(struct optimization *job, const char *purpose,
                                            enum stand_in *out);
// Sees to it that the last build was of `best`.
MUST_USE struct error *relinks_return_to_best(struct optimization *job);
struct link_target *target_of(const struct optimization *job, const struct planned_module *planned);
const struct link_report *report_of(const struct optimization *job,
                                    const struct planned_module *planned);

// The tests, with no builds to compare yet.
static inline struct proof_plan proof_plan_of(const struct optimization *job)
{
    return (struct proof_plan){
        .tests = job->tests ? job->tests : job->trainings,
        .modules = &job->replaced,
        .options = &job->timing,
        .with_cold = job->goal != GOAL_SPEED,
    };
}

// optimize_race.c: times the orders that the model cannot separate. The winner becomes `best`.
MUST_USE struct error *race_contenders(struct optimization *job);

// optimize_offers.c
struct offer_trial;
// An array of the offers that may pay.
struct offer_trial *offers_select(const struct optimization *job);
// The part of the budget to hold back for them.
double offers_seconds(const struct optimization *job, const struct offer_trial *trials);
// Measures each against `best`. One that cannot be linked or run is no error.
MUST_USE struct error *offers_try(struct optimization *job, struct offer_trial *trials,
                                  bool is_order_kept);
// Prints what came of them, and writes the files that a proven one needs.
MUST_USE struct error *offers_present(const struct optimization *job,
                                      const struct offer_trial *trials);
void offers_cleanup(struct offer_trial **trials);
