// The judge's untimed runs: what does each side need, and does it behave as the original does?
#include "base/array.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "measure/judge.h"
#include "measure/session.h"

enum {
    // Before a difference is held against a candidate, the original gets this many runs to show it
    // too. If they are slow, it gets the least.
    MOST_ORIGINAL_RUNS = 12,
    LEAST_ORIGINAL_RUNS = 4,
};
static const double seconds_for_original_runs = 10, seconds_for_clock_to_tick = 1.1;

struct inspection {
    struct session *session;
    struct behaviour **originals; // for each command, an array of the first side's runs
    struct name_map *known_data;  // of the side in hand
    bool keeps_state;             // so what a candidate spoils would show in the original's runs
};

static void inspection_cleanup(struct inspection *inspection)
{
    EACH (runs, inspection->originals)
        behaviours_cleanup(runs);
    arrfree(inspection->originals);
    shfree(inspection->known_data);
}

// A command's arguments and variables may be secret, so it goes by the name of its program.
static char *name_of(const char *command, const struct observation *observation)
{
    AUTO_FREE char *named = shell_program(command);
    AUTO_FREE char *path = named && strchr(named, '/') ? path_resolve(named) : NULL;
    if (path && !path_is_system(path))
        return must_strdup(path_name(named));
    EACH (program, observation->programs)
        if (!path_is_system(*program))
            return must_strdup(path_name(*program));
    return must_strdup(observation->programs ? path_name(arrlast(observation->programs)) : "shell");
}

static void note_first_run(struct session *session, size_t side, const char *command,
                           const struct run_result *result)
{
    struct side_needs *needs = &session->needs[side];
    arrput(needs->statuses, result->behaviour.status);
    needs->user_seconds += result->user_seconds;
    if (!session->out->sides[side].name)
        session->out->sides[side].name = name_of(command, &result->observation);
    if (side == 0) {
        arrput(session->first_numbers, result->printed);
        session->longest_first_run = MAX(session->longest_first_run, result->behaviour.seconds);
    }
}

static void note_needs(struct inspection *inspection, size_t side,
                       const struct observation *observation)
{
    struct session *session = inspection->session;
    struct side_needs *needs = &session->needs[side];
    EACH (module, observation->modules)
        strings_add_once(&needs->modules, *module);
    EACH (file, observation->data) {
        if (shgeti(inspection->known_data, *file) >= 0 || strings_contain(needs->modules, *file))
            continue;
        arrput(needs->data, must_strdup(*file));
        name_map_add(&inspection->known_data, arrlast(needs->data));
    }
    inspection->keeps_state |= side == 0 && observation->keeps_state;
    session->needs_memory_runs |= observation->has_bystander && observation->peak_rss;
}

enum cache_state {
    AS_IT_IS,
    READ_AFRESH, // a file fresh from the linker is cached in larger units, which shows in RSS
    ALL_COLD,
};

static struct error *make_ready(struct session *session, size_t side, size_t layout,
                                enum cache_state state)
{
    const struct judge_plan *plan = session->plan;
    TRY(plan->runner->make_ready(plan->runner, side, layout));
    if (state == ALL_COLD)
        session_evict(session, side);
    if (state == READ_AFRESH)
        EACH (module, plan->modules)
            plan->runner->evict(*module);
    return NULL;
}

static struct error *run_to_check(struct session *session, size_t side, size_t layout, size_t index,
                                  struct run_result *out)
{
    const struct judge_plan *plan = session->plan;
    struct run_request request = {RUN_TO_CHECK,
                                  side,
                                  layout,
                                  plan->sides[side].commands[index],
                                  session_padding(session, layout),
                                  session_patience(session, side, false)};
    return plan->runner->run(plan->runner, &request, out);
}

static void keep_original(struct inspection *inspection, size_t index, struct run_result *result)
{
    struct behaviour **runs = &inspection->originals[index];
    if (arrlen(*runs) == MOST_ORIGINAL_RUNS) {
        behaviour_cleanup(&arrlast(*runs));
        (void)arrpop(*runs);
    }
    arrput(*runs, result->behaviour);
    result->behaviour = (struct behaviour){0};
}

// Cold runs in between make the times that it prints vary.
static struct error *run_original_again(struct inspection *inspection)
{
    struct session *session = inspection->session;
    bool is_cold = arrlen(inspection->originals[0]) % 2 == 0;
    for (size_t index = 0; index < arrlenu(inspection->originals); index++) {
        CLEANUP(run_result) struct run_result result = {0};
        TRY(make_ready(session, 0, 0, is_cold ? ALL_COLD : AS_IT_IS));
        TRY(run_to_check(session, 0, 0, index, &result));
        keep_original(inspection, index, &result);
    }
    return NULL;
}

static struct error *run_original_beforehand(struct inspection *inspection)
{
    const struct runner *runner = inspection->session->plan->runner;
    double until = runner->now() + seconds_for_clock_to_tick;
    while (arrlen(inspection->originals[0]) < LEAST_ORIGINAL_RUNS || runner->now() < until)
        TRY(run_original_again(inspection));
    return NULL;
}

// `out` stays NULL if the run does only what the original does. More of the original's runs come
// after the candidate's, so the clock has moved at least as far.
static struct error *find_difference(struct inspection *inspection, size_t index,
                                     const struct behaviour *behaviour, char **out)
{
    const struct judge_plan *plan = inspection->session->plan;
    double deadline = plan->runner->now() + seconds_for_original_runs;
    for (;;) {
        size_t runs = arrlenu(inspection->originals[index]);
        *out =
            behaviour_difference(inspection->originals[index], behaviour, &plan->rules->behaviour);
        if (!*out || inspection->keeps_state || runs >= MOST_ORIGINAL_RUNS ||
            (runs >= LEAST_ORIGINAL_RUNS && plan->runner->now() > deadline))
            return NULL;
        free(TAKE(*out));
        TRY(run_original_again(inspection));
    }
}

static struct error *inspect_run(struct inspection *inspection, size_t side, size_t layout,
                                 size_t index, struct run_result *result)
{
    struct session *session = inspection->session;
    const struct judge_plan *plan = session->plan;
    struct judged_side *judged = &session->out->sides[side];
    const char *command = plan->sides[side].commands[index];
    bool is_held = plan->holds_behaviour && side > 0;
    TRY(make_ready(session, side, layout, index == 0 ? READ_AFRESH : AS_IT_IS));
    struct error *err = run_to_check(session, side, layout, index, result);
    if (err && (!is_held || signals_pending()))
        return err;
    if (err) {
        judged->failure = error_context(err, "it does not exit as the original did");
        return NULL;
    }

    note_needs(inspection, side, &result->observation);
    if (layout == 0)
        note_first_run(session, side, command, result);
    if (plan->holds_behaviour && side == 0) // in all layouts, as each link may have its own stamp
        keep_original(inspection, index, result);
    AUTO_FREE char *difference = NULL;
    if (is_held)
        TRY(find_difference(inspection, index, &result->behaviour, &difference));
    if (difference)
        judged->failure = error_new("`%s` %s", command, difference);
    return NULL;
}

// Where the modules are not known beforehand, it takes another run to read them in afresh.
static struct error *read_afresh(struct session *session, size_t side, size_t layout, size_t index,
                                 const struct observation *observation)
{
    bool has_own = false;
    EACH (module, observation->modules)
        has_own |= !path_is_system(*module);
    if (!has_own)
        return NULL;
    TRY(make_ready(session, side, layout, AS_IT_IS));
    EACH (module, observation->modules)
        if (!path_is_system(*module))
            session->plan->runner->evict(*module);
    CLEANUP(run_result) struct run_result ignored = {0};
    return run_to_check(session, side, layout, index, &ignored);
}

static struct error *inspect_side(struct inspection *inspection, size_t side)
{
    struct session *session = inspection->session;
    const struct judge_plan *plan = session->plan;
    const struct judged_side *judged = &session->out->sides[side];
    shfree(inspection->known_data);
    for (size_t layout = 0; layout < plan->layouts; layout++) {
        for (size_t index = 0; index < arrlenu(plan->sides[side].commands); index++) {
            CLEANUP(run_result) struct run_result result = {0};
            TRY(inspect_run(inspection, side, layout, index, &result));
            if (judged->failure)
                return NULL;
            if (!plan->modules && plan->criteria)
                TRY(read_afresh(session, side, layout, index, &result.observation));
        }
    }
    return NULL;
}

struct error *inspect_sides(struct session *session)
{
    const struct judge_plan *plan = session->plan;
    CLEANUP(inspection) struct inspection inspection = {session};
    EACH (command, plan->sides->commands)
        arrput(inspection.originals, NULL);
    size_t timed = 0;
    for (size_t side = 0; side < arrlenu(plan->sides); side++) {
        struct judged_side *judged = &session->out->sides[side];
        const struct judged_side *reference = &session->out->sides[judged->reference];
        if (plan->sides[side].is_absent)
            continue;
        if (side > 0 && reference->series == NOT_TIMED)
            judged->failure = error_new("it needs %s", reference->label);
        else
            TRY(inspect_side(&inspection, side));
        if (side == 0 && plan->holds_behaviour && inspection.keeps_state)
            TRY(run_original_beforehand(&inspection));
        if (!judged->failure)
            judged->series = timed++;
    }
    return NULL;
}
