#include "measure/comparison.h"

#include "base/array.h"
#include "base/child.h"
#include "base/path.h"
#include "base/random.h"
#include "base/terminal.h"
#include "base/text.h"
#include "measure/machine.h"
#include "measure/page_cache.h"
#include "record/tracer.h"

static const double least_evicted_share = 0.9;
static const double noisy_spread = 0.3;

struct contestant {
    struct catalog catalog;
    char **files; // the programs and libraries that it loads
    int status;   // of its first run
};

struct contest {
    const struct comparison_plan *plan;
    struct comparison *result;
    struct contestant *contestants;
    struct random random;
};

static void contest_cleanup(struct contest *contest)
{
    EACH (contestant, contest->contestants) {
        catalog_cleanup(&contestant->catalog);
        strings_cleanup(&contestant->files);
    }
    arrfree(contest->contestants);
}

static struct error *make_ready(const struct contest *contest, size_t side)
{
    const struct comparison_plan *plan = contest->plan;
    if (plan->switch_to)
        TRY(plan->switch_to(plan->context, side));
    return run_prepare(plan->run_rules);
}

static struct error *run_side(struct contest *contest, size_t side, bool traced,
                              struct run_result *out)
{
    struct run_plan plan = {
        .command = contest->plan->commands[side],
        .rules = contest->plan->run_rules,
        .catalog = traced ? &contest->contestants[side].catalog : NULL,
        .padding = 1 + random_below(&contest->random, MOST_PADDING),
    };
    return run_command(&plan, out);
}

// One traced run shows which files a command loads, wherever in a script that happens.
static struct error *discover_files(struct contest *contest, size_t side)
{
    struct contestant *contestant = &contest->contestants[side];
    TRY(make_ready(contest, side));
    AUTO_FREE char *program = command_program(contest->plan->commands[side]);
    if (program)
        TRY(catalog_admit_program(&contestant->catalog, program));

    bool traced = contest->plan->run_rules->selection.until || succeeded(attach_check_allowed());
    if (!traced && contest->plan->is_cold && side == 0)
        warn("without ptrace the libraries cannot be found, so only the program is made cold");
    struct run_result first;
    TRY(run_side(contest, side, traced, &first));
    contestant->status = first.status;
    if (program)
        strings_add_once(&contestant->files, contestant->catalog.program);
    EACH (module, contestant->catalog.modules)
        strings_add_once(&contestant->files, (*module)->path);
    return NULL;
}

static struct error *cannot_be_cold(struct contest *contest, size_t side)
{
    contest->result->cannot_be_cold = true;
    return error_hint(error_new("cannot run `%s` cold: its files do not leave memory",
                                contest->plan->commands[side]),
                      "keep them on a disk rather than tmpfs, and end other copies of the program");
}

static struct error *verify_eviction(struct contest *contest, size_t side)
{
    bool has_own_files = false, own_went_cold = false, any_went_cold = false;
    EACH (file, contest->contestants[side].files) {
        bool went_cold = page_cache_evictable_share(*file) >= least_evicted_share;
        has_own_files |= !path_is_system(*file);
        own_went_cold |= went_cold && !path_is_system(*file);
        any_went_cold |= went_cold;
        if (!went_cold)
            strings_add_once(&contest->result->stayed_warm, path_name(*file));
    }
    return (has_own_files ? own_went_cold : any_went_cold) ? NULL : cannot_be_cold(contest, side);
}

// A file fresh from the linker is cached in other units than one that was read from disk, which
// shows in faults and RSS. So every side is read in afresh, by running.
static struct error *warm_up(struct contest *contest, size_t side)
{
    TRY(make_ready(contest, side));
    EACH (file, contest->contestants[side].files)
        if (!path_is_system(*file))
            page_cache_evict(*file);
    struct run_result ignored;
    return run_side(contest, side, contest->plan->run_rules->selection.until, &ignored);
}

static void show_progress(const struct contest *contest)
{
    const struct experiment *experiment = &contest->result->experiment;
    progress("%s: %zu round%s so far", contest->plan->label, experiment->rounds,
             plural(experiment->rounds));
}

static struct error *take_sample(void *context, size_t side, struct sample *out)
{
    struct contest *contest = context;
    const struct comparison_plan *plan = contest->plan;
    const struct contestant *contestant = &contest->contestants[side];
    show_progress(contest);
    TRY(make_ready(contest, side));
    if (plan->is_cold)
        EACH (file, contestant->files)
            page_cache_evict(*file);

    struct run_result result;
    TRY(run_side(contest, side, plan->run_rules->selection.until, &result));
    *out = result.sample;
    if (result.status != contestant->status) {
        AUTO_FREE char *now = status_describe(result.status);
        AUTO_FREE char *first = status_describe(contestant->status);
        return error_hint(
            error_new("`%s` %s, though at first it %s", plan->commands[side], now, first),
            "reset its state between runs with --prepare");
    }
    return plan->is_cold && out->values[METRIC_BYTES_READ] == 0 ? cannot_be_cold(contest, side)
                                                                : NULL;
}

static char *noise_in(const struct experiment *experiment, const struct machine_load *before)
{
    struct machine_load after = machine_load_now();
    char *noise = machine_noise(before, &after);
    double spread = summarize(experiment->sides[0].values[METRIC_WALL_TIME]).spread;
    if (!noise && spread > noisy_spread)
        noise = text_format("run times spread by %.0f%%", 100 * spread);
    return noise;
}

struct error *comparison_run(const struct comparison_plan *plan, struct comparison *out)
{
    size_t count = arrlenu(plan->commands);
    CLEANUP(contest) struct contest contest = {plan, out, .random = {~plan->rules.seed}};
    for (size_t side = 0; side < count; side++)
        arrput(contest.contestants,
               ((struct contestant){.catalog.selection = &plan->run_rules->selection}));
    for (size_t side = 0; side < count; side++) {
        TRY(discover_files(&contest, side));
        if (plan->is_cold)
            TRY(verify_eviction(&contest, side));
    }
    for (size_t side = 0; side < count && !plan->is_cold; side++)
        TRY(warm_up(&contest, side));

    struct machine_load before = machine_load_now();
    out->experiment.rules = plan->rules;
    TRY(experiment_run(&out->experiment, count, take_sample, &contest));
    progress_done();
    out->noise = noise_in(&out->experiment, &before);
    return NULL;
}

void comparison_cleanup(struct comparison *comparison)
{
    experiment_cleanup(&comparison->experiment);
    strings_cleanup(&comparison->stayed_warm);
    free(TAKE(comparison->noise));
}
