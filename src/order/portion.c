#include "order/portion.h"

#include "base/array.h"

// A sample shows where time goes, not how often calls are made: main is on every stack, and is
// called once. So a sample counts in full for the innermost call, and less for each further out.
static const double fading_per_frame = 0.5;

static struct portion *home_of(const struct portions *portions, uint32_t function)
{
    return &portions->of_module[portions->of_module->profile->functions[function].module];
}

static void deal_runs(const struct portions *portions, const struct profile *profile)
{
    AUTO_FREE const struct program_run **latest =
        must_calloc(arrlenu(profile->modules), sizeof *latest);
    EACH (run, profile->runs) {
        EACH (function, run->functions) {
            struct portion *home = home_of(portions, *function);
            if (latest[home - portions->of_module] != run)
                arrput(home->runs,
                       ((struct program_run){NULL, run->weight, run->is_sampled, run->is_listed}));
            latest[home - portions->of_module] = run;
            arrput(arrlast(home->runs).functions, portions->numbers[*function]);
        }
    }
}

static void deal_calls(const struct portions *portions, const struct profile *profile)
{
    for (uint32_t i = 0; i < arrlenu(profile->calls); i++) {
        struct portion *from = home_of(portions, profile->calls[i].caller),
                       *to = home_of(portions, profile->calls[i].callee);
        arrput(to->calls, i);
        if (from != to)
            arrput(from->calls, i);
    }
}

static double *counts_of_frames(const struct profile *profile)
{
    const struct frame *frames = profile->frames;
    double *counts = must_calloc(arrlenu(frames), sizeof *counts);
    // Beside calls, a cost with no stack, such as callgrind's, says nothing more of control
    // entering.
    EACH (sample, profile->samples)
        if (frames[sample->frame].caller != NO_FRAME || !profile->calls)
            counts[sample->frame] += (double)MAX(sample->weight / NS_PER_CALL, sample->count);
    for (size_t i = arrlenu(frames); i-- > 0;) // callers come earlier, and so are done later
        if (frames[i].caller != NO_FRAME)
            counts[frames[i].caller] += counts[i] * fading_per_frame;
    return counts;
}

static void add_frame(struct portion *portion, const struct frame *frame, double count)
{
    struct portion_frame own = {portion_number(portion, frame->function), NO_FUNCTION, count};
    if (frame->caller != NO_FRAME)
        own.caller = portion_number(portion, portion->profile->frames[frame->caller].function);
    arrput(portion->frames, own);
}

static void deal_frames(const struct portions *portions, const struct profile *profile)
{
    AUTO_FREE double *counts = counts_of_frames(profile);
    EACH (frame, profile->frames) {
        struct portion *to = home_of(portions, frame->function), *from = to;
        if (frame->caller != NO_FRAME)
            from = home_of(portions, profile->frames[frame->caller].function);
        add_frame(to, frame, counts[frame - profile->frames]);
        if (from != to)
            add_frame(from, frame, counts[frame - profile->frames]);
    }
}

struct portions portions_of(const struct profile *profile)
{
    struct portions portions = {.numbers =
                                    must_calloc(arrlenu(profile->functions), sizeof(uint32_t))};
    EACH (module, profile->modules)
        arrput(portions.of_module,
               ((struct portion){profile, module, .numbers = portions.numbers}));
    for (uint32_t i = 0; i < arrlenu(profile->functions); i++) {
        struct portion *home = home_of(&portions, i);
        portions.numbers[i] = (uint32_t)arrlen(home->functions);
        arrput(home->functions, profile->functions[i].symbol);
    }
    EACH (call, profile->first_calls) {
        struct portion *home = home_of(&portions, call->function);
        arrput(home->first_calls, portions.numbers[call->function]);
    }
    deal_runs(&portions, profile);
    deal_calls(&portions, profile);
    deal_frames(&portions, profile);
    return portions;
}

void portions_cleanup(struct portions *portions)
{
    EACH (portion, portions->of_module) {
        arrfree(portion->functions);
        arrfree(portion->first_calls);
        EACH (run, portion->runs)
            arrfree(run->functions);
        arrfree(portion->runs);
        arrfree(portion->calls);
        arrfree(portion->frames);
    }
    arrfree(portions->of_module);
    free(portions->numbers);
}
