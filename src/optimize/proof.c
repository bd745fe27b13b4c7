#include "optimize/proof.h"

#include "base/clock.h"
#include "base/terminal.h"

static struct error *put_in_place(void *context, size_t side, size_t layout)
{
    const struct proof *proof = context;
    return builds_put_in_place(proof->builds, proof->plan->sides[side].slots[layout]);
}

static struct error *run_each(const struct proof *proof, char *const *commands)
{
    TRY(builds_put_in_place(proof->builds, SLOT_ORIGINAL));
    EACH (command, commands)
        TRY(run_untimed((struct run_plan){*command, proof->builds->request->run}));
    return NULL;
}

static struct error *run_all(void *context)
{
    const struct proof *proof = context;
    const struct optimize_request *request = proof->builds->request;
    TRY(run_each(proof, request->trainings));
    return request->tests == request->trainings ? NULL : run_each(proof, request->tests);
}

struct error *proof_check_sources(struct proof *proof)
{
    return source_watch_check(proof->builds->sources, run_all, proof);
}

struct error *proof_open(struct proof *out, struct builds *builds)
{
    const struct optimize_request *request = builds->request;
    *out = (struct proof){
        builds,
        {.rules = request->run, .put_in_place = put_in_place, .context = out},
        .seconds_left = request->budget,
    };
    process_runner_open(&out->processes);
    double start = clock_now();
    TRY(run_each(out, request->tests));
    out->pass_seconds = clock_now() - start;
    return proof_check_sources(out);
}

void proof_cleanup(struct proof *proof)
{
    process_runner_cleanup(&proof->processes);
}

static struct judge_plan judge_plan_of(const struct proof *proof, const struct proof_plan *plan)
{
    const struct optimize_request *request = proof->builds->request;
    return (struct judge_plan){
        .rules = request->rules,
        .criteria = plan->criteria,
        .modules = proof->builds->replaced,
        .holds_behaviour = true,
        .layouts = plan->layouts,
        .least_variance = plan->layouts_are_links ? 0 : ASSUMED_VARIANCE,
        .comparisons = (plan->side_count - 1) * arrlenu(request->tests),
        .show_progress = progress_of_rounds,
    };
}

double proof_least_seconds(const struct proof *proof, const struct proof_plan *plan)
{
    struct judge_plan judging = judge_plan_of(proof, plan);
    return judge_least_passes(&judging) * (double)plan->side_count * proof->pass_seconds;
}

static struct error *judge_command(struct proof *proof, struct judge_plan judging, char *command,
                                   const char *name, struct judgement **out)
{
    AUTO_ARRAY char **commands = NULL;
    arrput(commands, command);
    AUTO_ARRAY struct side_plan *sides = NULL;
    for (size_t side = 0; side < proof->plan->side_count; side++)
        arrput(sides, ((struct side_plan){proof->plan->sides[side].label, name, commands}));
    judging.runner = &proof->processes.runner;
    judging.sides = sides;
    arrput(*out, (struct judgement){0});
    struct error *err = judge(&judging, &arrlast(*out));
    progress_done();
    return err;
}

static bool has_failure(const struct judgement *judgement)
{
    EACH (side, judgement->sides)
        if (side->failure)
            return true;
    return false;
}

static void drop_last(struct judgement **judgements)
{
    judgement_cleanup(&arrlast(*judgements));
    (void)arrpop(*judgements);
}

static struct error *judge_all(struct proof *proof, double deadline, struct judgement **out)
{
    const struct optimize_request *request = proof->builds->request;
    struct judge_plan timing = judge_plan_of(proof, proof->plan), checking = timing;
    checking.criteria = NULL;
    checking.layouts = proof->plan->layouts_are_links || proof->plan->has_two_links ? 2 : 1;
    EACH (command, request->trainings) {
        if (strings_contain(request->tests, *command))
            continue;
        TRY(judge_command(proof, checking, *command, NULL, out));
        if (!has_failure(&arrlast(*out)))
            drop_last(out);
        else if (proof->plan->side_count == 2)
            return NULL;
    }
    for (size_t i = 0, count = arrlenu(request->tests); i < count; i++) {
        if (timing.criteria)
            say("timing %s: %s", proof->plan->subject, request->tests[i]);
        timing.seconds = (deadline - clock_now()) / (double)(count - i);
        TRY(judge_command(proof, timing, request->tests[i], request->names[i], out));
        if (has_failure(&arrlast(*out)) && proof->plan->side_count == 2)
            break;
    }
    return NULL;
}

struct error *proof_run(struct proof *proof, const struct proof_plan *plan, struct judgement **out)
{
    double start = clock_now();
    proof->plan = plan;
    proof->processes.subjects = proof->builds->replaced;
    struct error *err = judge_all(proof, start + plan->seconds, out);
    proof->plan = NULL;
    proof->seconds_left = fmax(proof->seconds_left - (clock_now() - start), 0);
    return err;
}
