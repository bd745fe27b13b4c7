// The paired test, on simulated machines.
#include "fixture.h"

#include "base/clock.h"
#include "base/random.h"
#include "measure/statistics/experiment.h"

enum {
    TRIALS = 400
};

struct machine_model {
    double effect;         // B's time over A's
    double noise;          // the spread of log time
    double drift;          // each run is slower than the last by this factor
    double second_penalty; // on the second run of each pair
    double spike_chance;
    struct random random;
    size_t runs;
};

static double uniform(struct random *random)
{
    return ((double)(random_next(random) >> 11) + 0.5) / 0x1p53;
}

static struct error *simulate(void *context, size_t side, struct sample *out)
{
    struct machine_model *model = context;
    double normal =
        sqrt(-2 * log(uniform(&model->random))) * cos(2 * M_PI * uniform(&model->random));
    double time = exp(model->noise * normal) * pow(1 + model->drift, (double)model->runs);
    time *= side ? model->effect : 1;
    time *= model->runs++ % 2 ? 1 + model->second_penalty : 1;
    time *= uniform(&model->random) < model->spike_chance ? 5 : 1;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        out->values[metric] = metric == METRIC_WALL_TIME ? time : NAN;
    return NULL;
}

struct tally {
    int verdicts[VERDICT_EQUIVALENT + 1];
    int misses; // intervals that leave out the truth
};

static struct tally run_trials(struct machine_model model, double margin)
{
    struct tally tally = {0};
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        model.random.state = seed * 7919 + 1;
        model.runs = 0;
        CLEANUP(experiment)
        struct experiment experiment = {{.alpha = 0.05,
                                         .margin = margin,
                                         .seed = seed,
                                         .now = clock_now,
                                         .deadline = NO_DEADLINE,
                                         .most_rounds = 200,
                                         .decides[METRIC_WALL_TIME] = true}};
        assert_ok(experiment_run(&experiment, 2, simulate, &model));
        struct estimate estimate =
            experiment_contrast(&experiment, 1, 0, METRIC_WALL_TIME).estimate;
        tally.verdicts[estimate.verdict]++;
        tally.misses += model.effect < estimate.low || model.effect > estimate.high;
    }
    return tally;
}

TEST_EACH(a_command_is_rarely_told_from_itself, "noise", "drift", "second run", "spikes")
{
    struct machine_model model = {
        .effect = 1,
        .noise = each_is("noise") ? 0.1 : 0.001,
        .drift = each_is("drift") ? 0.005 : 0,
        .second_penalty = each_is("second run") ? 0.1 : 0,
        .spike_chance = each_is("spikes") ? 0.2 : 0,
    };
    struct tally tally = run_trials(model, 0); // with no margin to hide behind
    int wrong = tally.verdicts[VERDICT_FASTER] + tally.verdicts[VERDICT_SLOWER];
    print_message("%d of %d\n", wrong, TRIALS);
    assert_in_range(wrong, 0, TRIALS / 20);
}

TEST(real_differences_are_found_and_covered_despite_stopping_early)
{
    struct tally faster = run_trials((struct machine_model){.effect = 0.95, .noise = 0.04}, 0.01);
    assert_in_range(faster.verdicts[VERDICT_FASTER], TRIALS * 95 / 100, TRIALS);
    assert_in_range(faster.misses, 0, TRIALS / 20);
    struct tally slower = run_trials((struct machine_model){.effect = 1.05, .noise = 0.04}, 0.01);
    assert_in_range(slower.verdicts[VERDICT_SLOWER], TRIALS * 95 / 100, TRIALS);
}

TEST(a_quiet_machine_proves_equivalence)
{
    struct tally tally = run_trials((struct machine_model){.effect = 1.002, .noise = 0.004}, 0.01);
    assert_in_range(tally.verdicts[VERDICT_EQUIVALENT], TRIALS * 95 / 100, TRIALS);
}

TEST(a_verdict_needs_as_many_pairs_as_the_formula_says)
{
    assert_int_equal(least_pairs(0.05), 8); // 2^7 / 8 < 20 <= 2^8 / 9
}

TEST(layout_variance_pairs_every_layout_with_every_other_whatever_the_drift)
{
    const double of_a[] = {100, 80, 90, 95}, of_b[] = {85, 72, 90, 75};
    AUTO_ARRAY double *a = NULL;
    AUTO_ARRAY double *b = NULL;
    for (size_t round = 0; round < 64; round++) {
        double drift = 1 + (double)(round * round % 7);
        arrput(a, drift * of_a[layout_in_round(0, round, 4)]);
        arrput(b, drift * of_b[layout_in_round(1, round, 4)]);
    }
    struct layout_series before = {0, a}, after = {1, b};
    assert_float_equal(layout_variance(before, after, 4).low, 72.0 / 100, 0.005);
    assert_float_equal(layout_variance(before, after, 4).high, 90.0 / 80, 0.005);
    assert_true(isnan(layout_variance(before, after, 1).low));
}
