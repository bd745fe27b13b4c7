#include "base/array.h"
#include "base/terminal.h"
#include "cli/print/trial_output.h"
#include "measure/decision.h"
#include "symbols/demangle.h"

#include <math.h>

enum {
    MOST_SITES_SHOWN = 5,
    MOST_TARGETS_SHOWN = 6,
};

static void print_table(const struct table *table, enum format format)
{
    table_print(table, format, stdout);
    putchar('\n');
}

static void add_result(const struct trial *trial, const struct variant *variant,
                       struct criterion criterion, struct table *table)
{
    const struct judgement *judgement = &trial->judgement;
    struct contrast contrast = judgement_contrast(
        judgement, variant->side, judgement->sides[variant->side].reference, criterion);
    bool is_first = variant == trial->variants;
    table_string(table, variant->toolchain->name);
    table_string(table, variant->name);
    table_string(table, metric_text(judgement, criterion.metric,
                                    judgement_typical(judgement, variant->side, criterion))
                            .text);
    table_estimate(table, is_first ? &(struct estimate){NAN} : &contrast.estimate);
    if (isnan(contrast.variance.low))
        table_empty(table);
    else
        table_text(table, "%.3f to %.3f", contrast.variance.low, contrast.variance.high);

    AUTO_FREE char *verdict = is_first ? NULL : verdict_text(&contrast, criterion.metric);
    if (variant->baseline == variant && !is_first)
        text_append(&verdict, " (over %s)", trial->variants->toolchain->name);
    table_string(table, verdict);
}

static void print_results(const struct trial *trial, struct criterion criterion, enum format format)
{
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "Compiler", "Variant");
    TABLE_NUMBERS(&table, criterion_label(criterion), "Ratio", "95% interval", "Layout luck");
    TABLE_TEXTS(&table, "Verdict");
    EACH (variant, trial->variants)
        if (variant_is_timed(variant))
            add_result(trial, variant, criterion, &table);
    print_table(&table, format);
}

static bool has_lost(const struct trial *trial, const struct variant *variant)
{
    return variant_over_baseline(trial, variant).estimate.verdict == VERDICT_SLOWER;
}

static double branch_miss_percent(const struct trial *trial, const struct variant *variant)
{
    return 100 * judgement_branch_miss_rate(&trial->judgement, variant->side,
                                            trial->judgement.criteria->is_cold);
}

static void print_absentees(const struct trial *trial, enum format format)
{
    EACH (variant, trial->variants) {
        const struct error *problem = variant->problem;
        if (!variant->is_wanted || !problem)
            continue;
        print_line(format, "%s %s %s: %s%s%s", variant->toolchain->name, variant->name,
                   variant->state == VARIANT_FAILED ? "failed" : "is unavailable", problem->message,
                   problem->hint ? "; " : "", problem->hint ? problem->hint : "");
        print_gap(format);
    }
}

static void add_site(struct table *table, const struct guarded_site *site)
{
    AUTO_FREE char *caller = demangle_without_parameters(site->function);
    table_text(table, "%s+0x%x", caller, site->offset);
    table_count(table, site->calls);
    table_empty(table);
    // Of a chain of guards, the first does no better than the busiest target's would.
    uint64_t busiest = 0;
    EACH (target, site->targets)
        busiest = target->is_guarded ? MAX(busiest, target->calls) : busiest;
    double all_fail = 100 * (double)site->failures / (double)site->calls;
    if (busiest + site->failures == site->calls)
        table_text(table, "fails on %.1f%% of calls", all_fail);
    else
        table_text(table, "all fail on %.1f%% of calls, the first on at least %.1f%%", all_fail,
                   100 - 100 * (double)busiest / (double)site->calls);
    for (size_t i = 0; i < arrlenu(site->targets); i++) {
        const struct call_target *target = &site->targets[i];
        if (i >= MOST_TARGETS_SHOWN && !target->is_guarded)
            continue;
        AUTO_FREE char *callee = demangle_without_parameters(target->function);
        table_text(table, "  -> %s", callee);
        table_count(table, target->calls);
        table_share(table, target->calls, site->calls);
        table_string(table, target->is_guarded ? "guarded" : NULL);
    }
}

static void print_guards(const struct trial *trial, const struct explanation *explanation,
                         enum format format)
{
    const struct variant *variant = explanation->variant;
    size_t count = arrlenu(explanation->sites);
    AUTO_FREE char *title = text_format("%s %s%s", variant->toolchain->name, variant->name,
                                        has_lost(trial, variant) ? " lost. It" : "");
    if (explanation->failure) {
        print_line(format, "%s could not be searched for guards: %s.", title, explanation->failure);
        return;
    }
    if (count == 0) {
        print_line(format, "%s has no guard on any indirect call that the tests make.", title);
        return;
    }
    print_line(format, "%s has a guard at %zu indirect call site%s that the tests reach%s:", title,
               count, plural(count), count > MOST_SITES_SHOWN ? ". The busiest" : "");
    print_gap(format);
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "Site and targets");
    TABLE_NUMBERS(&table, "Calls", "Share");
    TABLE_TEXTS(&table, "Guard");
    for (size_t i = 0; i < MIN(count, MOST_SITES_SHOWN); i++)
        add_site(&table, &explanation->sites[i]);
    print_table(&table, format);
}

static void print_explanation(const struct trial *trial, const struct explanation *explanation,
                              enum format format)
{
    static const char *const outcomes[] = {
        [RECOVERY_UNDECIDED] = "made no proven difference",
        [RECOVERY_NONE] = "did not help",
        [RECOVERY_PARTIAL] = "won part of it back",
        [RECOVERY_FULL] = "won it back",
    };
    const struct variant *variant = explanation->variant, *unspeculated = explanation->unspeculated;
    print_guards(trial, explanation, format);
    if (isfinite(branch_miss_percent(trial, variant)))
        print_line(format, "It mispredicts %.2f%% of its branches, and the baseline %.2f%%.",
                   branch_miss_percent(trial, variant),
                   branch_miss_percent(trial, variant->baseline));
    if (unspeculated)
        print_line(format, "Turning speculation off %s: %.3f of PGO, %.3f of the baseline.",
                   !has_lost(trial, variant) && explanation->recovery >= RECOVERY_PARTIAL
                       ? "helped"
                       : outcomes[explanation->recovery],
                   explanation->unspeculated_over_variant.ratio,
                   variant_over_baseline(trial, unspeculated).estimate.ratio);
    else
        print_line(format, "PGO with speculation off was not timed.");
    print_gap(format);
}

static void print_verbatim(const char *text)
{
    fputs("    ", stdout); // which is code in Markdown too
    terminal_put(stdout, text);
    putchar('\n');
}

static void print_recommendation(const struct trial *trial, enum format format)
{
    const struct variant *best = trial->recommended;
    const char *first = trial->variants->toolchain->name;
    const struct experiment *experiment =
        judgement_experiment(&trial->judgement, *trial->judgement.criteria);
    size_t least = least_pairs(experiment->rules.alpha);
    if (!best) {
        if (experiment->rounds < least)
            print_line(format, "Recommendation: raise --budget. A verdict takes %zu rounds.",
                       least);
        else
            print_line(format,
                       "Recommendation: keep the baseline of %s. Nothing is proven better "
                       "beyond layout luck.",
                       first);
        print_gap(format);
        return;
    }
    struct estimate estimate = variant_over(trial, best, trial->variants).estimate;
    print_line(format, "Recommendation: %s %s, at %.3f (%.3f to %.3f) of the baseline of %s.",
               best->toolchain->name, best->name, estimate.ratio, estimate.low, estimate.high,
               first);
    print_gap(format);
    AUTO_FREE char *line = must_strdup("compile and link with:");
    if (trial->has_c)
        text_append(&line, " %s", best->toolchain->c);
    if (trial->has_cxx)
        text_append(&line, "%s %s", trial->has_c ? " or" : "", best->toolchain->cxx);
    text_append(&line, "%s%s", *best->flags ? " " : "", best->flags);
    print_verbatim(line);
    EACH (step, best->steps)
        print_verbatim(*step);
    putchar('\n');
}

static void print_how(const struct trial *trial, enum format format)
{
    size_t count = trial->judgement.verdict_count;
    print_line(format,
               "Ratios are to the same compiler's baseline, and %s is better. The intervals hold "
               "together, for %zu comparison%s.",
               trial->plan->rules->higher_is_better ? "higher" : "lower", count, plural(count));
    print_line(format, "Each variant is verified to use its profile, and to behave as the first "
                       "baseline does.");
    print_method(&trial->judgement, format);
    EACH (toolchain, trial->toolchains)
        if (toolchain->banner)
            print_line(format, "%s: %s", toolchain->name, toolchain->banner);
}

void trial_print(const struct trial *trial, enum format format)
{
    EACH (criterion, trial->judgement.criteria)
        print_results(trial, *criterion, format);
    print_absentees(trial, format);
    EACH (explanation, trial->explanations)
        print_explanation(trial, explanation, format);
    print_recommendation(trial, format);
    print_how(trial, format);
}
