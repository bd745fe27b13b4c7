// The judge, on a scripted machine: no process runs, and the clock moves only as the script says.
#include "fixture.h"

#include "base/random.h"
#include "measure/behaviour/behaviour.h"
#include "measure/behaviour/content.h"
#include "measure/behaviour/printed.h"
#include "measure/decision.h"
#include "measure/judge.h"
#include "measure/results.h"
#include "measure/run/run.h"
#include "measure/run/runner.h"

#include <math.h>

enum {
    ORIGINAL,
    CANDIDATE,
    SEEDS = 100,
};

struct scripted_side {
    double warm, cold, memory;              // ratios to 10 ms, 30 ms and 10 MB; 0 for 1
    double layout_effects[DEFAULT_LAYOUTS]; // on both times; 0 for 1
    const char *output;                     // after its process id; NULL for "answer 42"
    size_t first_odd_layout;                // those before it print the usual
    int status;
};

static struct script {
    struct scripted_side sides[2];
    double noise;      // the most that a time is off by, as a fraction
    bool has_client;   // a larger process, whose memory is all that the kernel tells of
    bool data_is_held; // in memory, by another program
    bool is_on_tmpfs;

    double clock;
    struct random random;
    bool module_is_cached, data_is_cached;
    size_t timed_runs[2], runs_with_only_data_cached;
} script;

static struct error *make_ready(struct runner *runner, size_t side, size_t layout)
{
    (void)runner, (void)side, (void)layout;
    return NULL;
}

static void add_text(struct content *content, const char *text)
{
    content->limit = BEHAVIOUR_KEPT_BYTES;
    content_add(content, text, strlen(text));
}

static void observe(const struct run_request *request, struct run_result *out)
{
    const struct scripted_side *side = &script.sides[request->side];
    bool is_odd = side->output && request->layout >= side->first_odd_layout;
    AUTO_FREE char *text = text_format("pid %d: %s\n", (int)random_below(&script.random, 32768),
                                       is_odd ? side->output : "answer 42");
    add_text(&out->behaviour.output, text);
    add_text(&out->behaviour.errors, "");
    arrput(out->observation.programs, must_strdup("module"));
    arrput(out->observation.modules, must_strdup("module"));
    arrput(out->observation.data, must_strdup("data"));
    out->observation.has_bystander = script.has_client;
    out->observation.peak_rss = (uint64_t)(10e6 * (side->memory ?: 1));
}

static struct error *run(struct runner *runner, const struct run_request *request,
                         struct run_result *out)
{
    (void)runner;
    const struct scripted_side *side = &script.sides[request->side];
    double chance = (double)random_below(&script.random, 2001) / 1000 - 1;
    double seconds = script.module_is_cached ? 0.01 * (side->warm ?: 1) : 0.03 * (side->cold ?: 1);
    seconds *= (side->layout_effects[request->layout] ?: 1) * (1 + script.noise * chance);
    if (request->purpose != RUN_FOR_TIME)
        observe(request, out);
    double *values = out->sample.values;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        values[metric] = NAN;
    values[METRIC_WALL_TIME] = seconds;
    values[METRIC_BYTES_READ] = script.module_is_cached ? 0 : 1e6;
    values[METRIC_PEAK_RSS] =
        script.has_client && request->purpose == RUN_FOR_TIME ? 50e6 : 10e6 * (side->memory ?: 1);
    out->behaviour.status = side->status;

    script.clock += seconds;
    script.timed_runs[request->side] += request->purpose == RUN_FOR_TIME;
    script.runs_with_only_data_cached +=
        request->purpose == RUN_FOR_TIME && !script.module_is_cached && script.data_is_cached;
    script.module_is_cached = script.data_is_cached = true;
    return NULL;
}

static void evict(const char *path)
{
    script.module_is_cached &= !text_equal(path, "module") || script.is_on_tmpfs;
    script.data_is_cached &= !text_equal(path, "data") || script.data_is_held;
}

static double evictable_share(const char *path)
{
    return !(text_equal(path, "data") ? script.data_is_held : script.is_on_tmpfs);
}

static double now(void)
{
    return script.clock;
}

struct hearing {
    double seconds;        // 0 for 60
    double least_variance; // as in struct judge_plan
    uint64_t seed;
};

// As `optimize` asks.
static struct judgement hear(struct script given, struct hearing hearing)
{
    script = given;
    script.random.state = hearing.seed;
    put("module", "");
    put("data", "");
    AUTO_ARRAY char **commands = NULL;
    arrput(commands, "work");
    AUTO_ARRAY char **modules = NULL;
    arrput(modules, "module");
    AUTO_ARRAY struct side_plan *sides = NULL;
    arrput(sides, ((struct side_plan){"Before", "work", commands}));
    arrput(sides, ((struct side_plan){"After", "work", commands}));
    AUTO_ARRAY struct criterion *criteria = NULL;
    arrput(criteria, (struct criterion){METRIC_WALL_TIME});
    arrput(criteria, ((struct criterion){METRIC_WALL_TIME, .is_cold = true}));
    arrput(criteria, (struct criterion){METRIC_PEAK_RSS});
    struct judge_plan plan = {
        .runner = &(struct runner){make_ready, run, evict, evictable_share, now, true},
        .rules = &(struct judge_rules){0.01, hearing.seed,
                                       .behaviour.printed = &(struct printed_rule){0}},
        .sides = sides,
        .criteria = criteria,
        .modules = modules,
        .holds_behaviour = true,
        .layouts = DEFAULT_LAYOUTS,
        .least_variance = hearing.least_variance,
        .comparisons = 1,
        .seconds = hearing.seconds ?: 60,
    };
    struct judgement judgement = {0};
    assert_ok(judge(&plan, &judgement));
    return judgement;
}

static const char *reason;

static enum decision_outcome outcome_of(struct script given, struct hearing hearing)
{
    CLEANUP(judgement) struct judgement judgement = hear(given, hearing);
    struct decision decision = decide(&judgement, 1, CANDIDATE, ORIGINAL);
    AUTO_FREE char *text = decision_reason(&decision, CANDIDATE);
    reason = format_text("%s", text);
    return decision.outcome;
}

static enum decision_outcome outcome_for(struct scripted_side candidate)
{
    return outcome_of((struct script){.sides[CANDIDATE] = candidate, .noise = 0.005},
                      (struct hearing){0});
}

TEST(a_gain_in_any_one_criterion_wins)
{
    assert_int_equal(outcome_for((struct scripted_side){.warm = 0.9}), OUTCOME_BETTER);
    assert_int_equal(outcome_for((struct scripted_side){.cold = 0.9}), OUTCOME_BETTER);
    assert_int_equal(outcome_for((struct scripted_side){.memory = 0.9}), OUTCOME_BETTER);
    assert_int_equal(outcome_for((struct scripted_side){0}), OUTCOME_NO_GAIN);
}

TEST(a_candidate_that_is_proven_worse_loses_whatever_else_it_gains)
{
    assert_int_equal(outcome_for((struct scripted_side){.warm = 1.1, .cold = 0.5, .memory = 0.5}),
                     OUTCOME_WORSE);
    assert_contains(reason, "worse (Warm time: 1.");
    assert_int_equal(outcome_for((struct scripted_side){.warm = 0.5, .memory = 1.2}),
                     OUTCOME_WORSE);
    assert_contains(reason, "Peak RSS: 1.200");
}

TEST(a_difference_within_layout_variance_neither_wins_nor_vetoes)
{
    struct scripted_side unlucky = {.layout_effects = {1.04, 1.03, 0.98, 1.03}, .memory = 0.92};
    assert_int_equal(outcome_for(unlucky), OUTCOME_BETTER);
    struct scripted_side lucky = {.layout_effects = {0.96, 0.97, 1.02, 0.97}};
    assert_int_equal(outcome_for(lucky), OUTCOME_TOO_CLOSE);
    assert_contains(reason, "the luck of a layout spans 0.9");
}

TEST(copies_of_one_link_are_assumed_to_hide_some_variance)
{
    struct script wobble = {.sides[CANDIDATE] = {.warm = 1.015, .memory = 0.92}, .noise = 0.002};
    assert_int_equal(outcome_of(wobble, (struct hearing){.least_variance = ASSUMED_VARIANCE}),
                     OUTCOME_BETTER);
    assert_int_equal(outcome_of(wobble, (struct hearing){0}), OUTCOME_TOO_CLOSE);
}

TEST(a_small_loss_whose_interval_reaches_into_that_variance_does_not_veto)
{
    struct script wobble = {.sides[CANDIDATE] = {.warm = 1.022, .memory = 0.92}, .noise = 0.03};
    for (uint64_t seed = 1; seed <= SEEDS / 4; seed++)
        assert_int_equal(outcome_of(wobble, (struct hearing){60, ASSUMED_VARIANCE, seed}),
                         OUTCOME_BETTER);
}

TEST(too_few_runs_or_too_much_noise_is_too_close_to_call)
{
    struct script gain = {.sides[CANDIDATE].warm = 0.98, .noise = 0.5};
    assert_int_equal(outcome_of(gain, (struct hearing){.seconds = 0.1}), OUTCOME_TOO_FEW_RUNS);
    assert_int_equal(outcome_of(gain, (struct hearing){.seconds = 4}), OUTCOME_TOO_CLOSE);
    assert_contains(reason, "too close to call");
    assert_true(script.clock < 4.5);
}

TEST(a_candidate_that_changes_nothing_is_hardly_ever_kept)
{
    int kept = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct script same = {.noise = 0.1};
        struct random random = {seed};
        for (size_t i = 0; i < 2 * DEFAULT_LAYOUTS; i++)
            same.sides[i % 2].layout_effects[i / 2] =
                0.95 + (double)random_below(&random, 1000) / 1e4;
        kept += outcome_of(same, (struct hearing){10, .seed = seed}) == OUTCOME_BETTER;
    }
    assert_in_range(kept, 0, 9); // what a rate of ALPHA can give by chance
}

TEST(a_candidate_that_behaves_otherwise_in_any_layout_is_not_timed)
{
    struct scripted_side wrong = {.warm = 0.5, .output = "answer 43", .first_odd_layout = 3};
    assert_int_equal(outcome_for(wrong), OUTCOME_MISBEHAVES);
    assert_contains(reason, "answer 43\", not \"pid ");
    assert_int_equal(script.timed_runs[CANDIDATE], 0);
    assert_int_equal(outcome_for((struct scripted_side){.warm = 0.5, .status = 3 << 8}),
                     OUTCOME_MISBEHAVES);
    assert_contains(reason, "status 3");
}

TEST(memory_is_the_modules_own_and_gets_its_rounds_in_a_tight_budget)
{
    struct script server = {.sides[CANDIDATE].memory = 0.6, .has_client = true};
    CLEANUP(judgement) struct judgement judgement = hear(server, (struct hearing){.seconds = 0.5});
    struct criterion memory = {METRIC_PEAK_RSS};
    assert_float_equal(judgement_typical(&judgement, CANDIDATE, memory), 6e6, 1);
    assert_int_equal(decide(&judgement, 1, CANDIDATE, ORIGINAL).outcome, OUTCOME_BETTER);
}

TEST(cold_runs_lose_their_data_too_and_what_stays_is_named)
{
    CLEANUP(judgement) struct judgement free_to_go = hear((struct script){0}, (struct hearing){0});
    assert_true(free_to_go.cold.rounds > 0 && !free_to_go.stayed_warm);
    assert_int_equal(script.runs_with_only_data_cached, 0);
    CLEANUP(judgement)
    struct judgement held = hear((struct script){.data_is_held = true}, (struct hearing){0});
    assert_true(strings_contain(held.stayed_warm, "data"));
}

TEST(runs_that_cannot_be_cold_are_not_called_so)
{
    struct script tmpfs = {.sides[CANDIDATE].memory = 0.5, .is_on_tmpfs = true};
    CLEANUP(judgement) struct judgement judgement = hear(tmpfs, (struct hearing){0});
    assert_non_null(judgement.cold_obstacle);
    assert_false(judgement_decides_by(&judgement, (struct criterion){METRIC_WALL_TIME, true}));
    assert_int_equal(decide(&judgement, 1, CANDIDATE, ORIGINAL).outcome, OUTCOME_BETTER);
}

static double figure_of(const json_t *side, const char *key)
{
    return json_real_value(json_object_get(side, key));
}

TEST(a_ratio_is_that_of_its_two_columns_however_noisy)
{
    for (uint64_t seed = 1; seed <= SEEDS / 4; seed++) {
        CLEANUP(judgement)
        struct judgement judgement =
            hear((struct script){.noise = 0.6}, (struct hearing){1, .seed = seed});
        json_auto_t *root = results_json(&judgement, 1, CANDIDATE);
        const json_t *after = json_array_get(json_object_get(root, "results"), 0);
        assert_float_equal(figure_of(after, "typical") /
                               figure_of(json_object_get(root, "baseline"), "typical"),
                           figure_of(after, "ratio"), 1e-6);
    }
}
