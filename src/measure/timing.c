// The judge's paired rounds.
#include "base/array.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"
#include "measure/judge.h"
#include "measure/machine.h"
#include "measure/session.h"

#include <math.h>

static const double least_evicted_share = 0.9, noisy_spread = 0.3;
// Of the time that is left. Memory varies little, so it needs few rounds, but traced ones.
static const double share_for_memory = 0.2, most_for_memory = 0.7;
// A first run may fill a cache, but one that works ten times as hard has used up its input.
static const double least_share_of_first_run = 0.1, least_seconds_to_tell = 0.05;

struct phase {
    struct session *session;
    struct experiment *experiment;
    const char *label;
    enum run_purpose purpose;
    bool is_cold;
    double most_seconds; // if its share is too little for any verdict
    size_t *sides;       // array: the plan's side for each of the experiment's series
};

static struct error *cannot_be_cold(struct session *session, size_t side)
{
    struct judgement *out = session->out;
    out->cold_obstacle = error_hint(
        error_new("cannot run `%s` cold: its files do not leave memory", out->sides[side].command),
        "keep them on a disk rather than tmpfs, and end other copies of the program");
    return error_new("%s", out->cold_obstacle->message);
}

static bool goes_cold(struct session *session, const char *path)
{
    if (!path_exists(path)) // it was a temporary file
        return false;
    if (session->plan->runner->evictable_share(path) >= least_evicted_share)
        return true;
    strings_add_once(&session->out->stayed_warm, path_name(path));
    return false;
}

// Files that an earlier side shares are tried once.
static struct error *verify_eviction(struct session *session, size_t side, struct name_map **tried)
{
    const struct judge_plan *plan = session->plan;
    TRY(plan->runner->make_ready(plan->runner, side, 0));
    bool has_own = false, own_goes_cold = false, any_goes_cold = false;
    EACH (module, session->needs[side].modules) {
        bool is_own =
            plan->modules ? strings_contain(plan->modules, *module) : !path_is_system(*module);
        bool is_cold = is_own || shgeti(*tried, *module) < 0 ? goes_cold(session, *module)
                                                             : shget(*tried, *module);
        shput(*tried, *module, is_cold);
        has_own |= is_own;
        own_goes_cold |= is_own && is_cold;
        any_goes_cold |= is_cold;
    }
    EACH (file, session->needs[side].data)
        if (name_map_add(tried, *file))
            goes_cold(session, *file);
    return (has_own ? own_goes_cold : any_goes_cold) ? NULL : cannot_be_cold(session, side);
}

static struct error *run_once(const struct phase *phase, size_t side, size_t layout, size_t index,
                              struct sample *out)
{
    struct session *session = phase->session;
    const struct judge_plan *plan = session->plan;
    const char *command = plan->sides[side].commands[index];
    TRY(plan->runner->make_ready(plan->runner, side, layout));
    if (phase->is_cold)
        session_evict(session, side);
    CLEANUP(run_result) struct run_result result = {0};
    struct run_request request = {phase->purpose,
                                  side,
                                  layout,
                                  command,
                                  session_padding(session, layout),
                                  session_patience(session, side, phase->is_cold)};
    TRY(plan->runner->run(plan->runner, &request, &result));
    *out = result.sample;

    int first_status = session->needs[side].statuses[index];
    if (result.behaviour.status != first_status) {
        AUTO_FREE char *now = status_describe(result.behaviour.status);
        AUTO_FREE char *first = status_describe(first_status);
        return error_hint(error_new("`%s` %s, though at first it %s", command, now, first),
                          "reset its state between runs with --prepare");
    }
    if (result.printed.reading.value > 0)
        TRY(printed_convert(&result.printed, &session->first_numbers[index],
                            &out->values[METRIC_PRINTED]),
            "`%s`", command);
    return NULL;
}

// Printed numbers may differ in kind, so they get a geometric mean.
static void add_sample(struct sample *total, const struct sample *one, size_t count)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        double *sum = &total->values[metric], value = one->values[metric];
        *sum = metric == METRIC_PRINTED    ? *sum * pow(value, 1 / (double)count)
               : metric == METRIC_PEAK_RSS ? fmax(*sum, value)
                                           : *sum + value;
    }
}

static struct error *take_sample(void *context, size_t series, struct sample *out)
{
    const struct phase *phase = context;
    const struct judge_plan *plan = phase->session->plan;
    size_t side = phase->sides[series], round = phase->experiment->rounds;
    size_t count = arrlenu(plan->sides[side].commands);
    if (plan->show_progress)
        plan->show_progress(phase->label, round);
    *out = (struct sample){.values[METRIC_PRINTED] = 1};
    for (size_t index = 0; index < count; index++) {
        struct sample one = {0};
        struct error *err =
            run_once(phase, side, layout_in_round(series, round, plan->layouts), index, &one);
        TRY(plan->holds_behaviour ? error_context(err, "%s", plan->sides[side].label) : err);
        add_sample(out, &one, count);
    }
    bool stayed_warm = phase->is_cold && out->values[METRIC_BYTES_READ] == 0;
    return stayed_warm ? cannot_be_cold(phase->session, side) : NULL;
}

static struct experiment *experiment_for(const struct session *session, struct criterion criterion)
{
    struct judgement *out = session->out;
    if (criterion.metric == METRIC_PEAK_RSS && session->needs_memory_runs)
        return &out->memory;
    return criterion.is_cold ? &out->cold : &out->warm;
}

static bool has_criterion(const struct session *session, const struct experiment *experiment)
{
    EACH (criterion, session->plan->criteria)
        if (experiment_for(session, *criterion) == experiment)
            return true;
    return false;
}

static struct error *run_phase(struct phase phase, double seconds)
{
    struct session *session = phase.session;
    const struct judge_plan *plan = session->plan;
    AUTO_ARRAY size_t *sides = NULL;
    AUTO_ARRAY size_t *references = NULL;
    EACH (side, session->out->sides) {
        if (side->series == NOT_TIMED)
            continue;
        arrput(sides, (size_t)(side - session->out->sides));
        arrput(references, session->out->sides[side->reference].series);
    }
    phase.sides = sides;

    struct experiment_rules *rules = &phase.experiment->rules;
    *rules = (struct experiment_rules){
        .alpha = ALPHA / (double)session->out->verdict_count,
        .margin = plan->rules->margin,
        .seed = plan->rules->seed,
        .now = plan->runner->now,
        .deadline = plan->runner->now() + seconds,
        .last_deadline =
            plan->rules->finishes_least_pairs ? INFINITY : plan->runner->now() + phase.most_seconds,
        .higher_is_better = plan->rules->higher_is_better,
        .references = references,
        .layouts = plan->layouts,
        .least_variance = plan->least_variance,
    };
    EACH (criterion, plan->criteria)
        rules->decides[criterion->metric] |=
            experiment_for(session, *criterion) == phase.experiment;
    if (!has_criterion(session, phase.experiment) || arrlen(sides) == 1) { // it is only shown
        rules->decides[phase.purpose == RUN_FOR_MEMORY ? METRIC_PEAK_RSS : METRIC_WALL_TIME] = true;
        rules->most_rounds = least_pairs(rules->alpha);
        rules->last_deadline = 0;
    }
    struct error *err = experiment_run(phase.experiment, arrlenu(sides), take_sample, &phase);
    rules->references = NULL;
    return err;
}

static struct error *run_cold(struct session *session, double seconds)
{
    struct judgement *out = session->out;
    AUTO_MAP struct name_map *tried = NULL;
    struct error *err = NULL;
    for (size_t side = 0; side < arrlenu(out->sides) && !err; side++)
        if (out->sides[side].series != NOT_TIMED)
            err = verify_eviction(session, side, &tried);
    if (!err)
        err = run_phase((struct phase){session, &out->cold, "cold runs", RUN_FOR_TIME, true},
                        seconds);
    if (!out->cold_obstacle)
        return err;
    error_free(err);
    out->cold.rounds = 0;
    strings_cleanup(&out->stayed_warm);
    return NULL;
}

static void note_caveats(struct session *session, const struct machine_load *before)
{
    struct judgement *out = session->out;
    struct machine_load after = machine_load_now();
    const struct experiment *timed = out->warm.rounds ? &out->warm : &out->cold;
    if (!timed->rounds)
        return;
    out->noise = machine_noise(before, &after);
    double spread = summarize(timed->sides[0].values[METRIC_WALL_TIME]).spread;
    if (!out->noise && spread > noisy_spread)
        out->noise = text_format("run times spread by %.0f%%", 100 * spread);

    for (size_t side = 0; side < arrlenu(out->sides) && !out->shortfall; side++) {
        double first = session->needs[side].user_seconds;
        struct criterion cpu_time = {METRIC_CPU_TIME, .is_cold = timed == &out->cold};
        double later = summarize(judgement_runs(out, side, cpu_time)).median;
        if (first > least_seconds_to_tell && later < least_share_of_first_run * first)
            out->shortfall = text_format(
                "`%s` took %s of CPU time in its first run, but only %s in those that were timed",
                out->sides[side].command, text_seconds(first).text, text_seconds(later).text);
    }
}

// The inspection has left everything warm, so the cold runs come last.
struct error *time_sides(struct session *session)
{
    const struct judge_plan *plan = session->plan;
    struct judgement *out = session->out;
    struct machine_load before = machine_load_now();
    double deadline = plan->runner->now() + plan->seconds;
    bool has_warm = false, has_cold = false;
    EACH (criterion, plan->criteria)
        *(criterion->is_cold ? &has_cold : &has_warm) = true;

    if (session->needs_memory_runs) {
        bool is_main = plan->criteria->metric == METRIC_PEAK_RSS;
        TRY(run_phase((struct phase){session, &out->memory, "runs for memory", RUN_FOR_MEMORY,
                                     .most_seconds = plan->seconds * most_for_memory},
                      plan->seconds * (is_main ? 0.5 : share_for_memory)));
    }
    if (has_warm)
        TRY(run_phase((struct phase){session, &out->warm, "warm runs", RUN_FOR_TIME},
                      (deadline - plan->runner->now()) / (1 + has_cold)));
    if (has_cold)
        TRY(run_cold(session, deadline - plan->runner->now()));

    EACH (criterion, plan->criteria)
        if (!criterion->is_cold || out->cold.rounds)
            arrput(out->criteria, *criterion);
    if (!out->criteria)
        return TAKE(out->cold_obstacle);
    if (arrlen(session->first_numbers) == 1)
        strcpy(out->printed_unit, session->first_numbers->reading.unit);
    note_caveats(session, &before);
    return NULL;
}
