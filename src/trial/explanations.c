// Why did PGO lose? The usual suspect is a guard in front of a call that was well predicted.
#include "base/array.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"

// The unspeculated build is the better foil, as it has inlined the same functions.
static struct error *find_guards(const struct trial *trial, struct explanation *explanation)
{
    const struct variant *variant = explanation->variant;
    char *const *tests = trial->plan->tests;
    CLEANUP(profile) struct profile baseline = {0};
    CLEANUP(profile) struct profile plain = {0};
    CLEANUP(profile) struct profile speculated = {0};
    TRY(variant_record(trial, variant->baseline, tests, MODE_CALLS, &baseline));
    if (explanation->unspeculated)
        TRY(variant_record(trial, explanation->unspeculated, tests, MODE_CALLS, &plain));
    TRY(variant_record(trial, variant, tests, MODE_CALLS, &speculated));
    explanation->sites =
        guards_find(&baseline, explanation->unspeculated ? &plain : &baseline, &speculated);
    return NULL;
}

static enum recovery recovery_of(const struct trial *trial, const struct explanation *explanation)
{
    enum verdict verdict = explanation->unspeculated_over_variant.verdict;
    if (verdict != VERDICT_FASTER)
        return verdict == VERDICT_UNDECIDED ? RECOVERY_UNDECIDED : RECOVERY_NONE;
    bool still_loses =
        variant_over_baseline(trial, explanation->unspeculated).estimate.verdict == VERDICT_SLOWER;
    return still_loses ? RECOVERY_PARTIAL : RECOVERY_FULL;
}

static struct error *explain(struct trial *trial, const struct variant *variant)
{
    say("looking for guards in %s %s", variant->toolchain->name, variant->name);
    struct explanation explanation = {variant};
    const struct variant *unspeculated =
        variant_relative(trial, variant, variant->technique->unspeculated);
    if (variant_is_timed(unspeculated)) {
        explanation.unspeculated = unspeculated;
        explanation.unspeculated_over_variant = variant_over(trial, unspeculated, variant).estimate;
        explanation.recovery = recovery_of(trial, &explanation);
    }
    CLEANUP(error) struct error *err = find_guards(trial, &explanation);
    explanation.failure = err ? TAKE(err->message) : NULL;
    arrput(trial->explanations, explanation);
    return signals_check();
}

struct error *explanations_make(struct trial *trial)
{
    EACH (variant, trial->variants) {
        if (!variant_is_timed(variant) || !variant->technique->unspeculated)
            continue;
        if (variant_over_baseline(trial, variant).estimate.verdict == VERDICT_SLOWER ||
            trial->plan->always_explain)
            TRY(explain(trial, variant));
    }
    return NULL;
}
