#include "gate/findings.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/build_systems/build_system.h"
#include "link/check/summary.h"

static const double usual_most_lost_percent = 20;

const char *const verdict_names[] = {
    "pass", "gain lost", "stale", "not in order", "lacks techniques", "no binary", "not checked"};

static enum cause chief_cause(const struct blame *blame)
{
    enum cause chief = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (blame->causes[cause].functions > blame->causes[chief].functions)
            chief = cause;
    return blame->causes[chief].functions ? chief : CAUSE_COUNT;
}

static struct error *with_way_out(struct error *err, const struct blame *blame)
{
    enum cause chief = chief_cause(blame);
    if (chief == CAUSE_COUNT)
        return error_hint(err,
                          "link with the order%s, as `huddle relink` does; it also says what "
                          "holds an order back",
                          blame->has_gcc_lto ? ", and for GCC's LTO with -ffunction-sections" : "");
    CLEANUP(error) struct error *why = blame_explain(blame, chief);
    if (chief == CAUSE_NO_FUNCTION_SECTIONS)
        return error_hint(err, "%s; compile with that flag, and link with the order", why->message);
    return error_hint(err, "%s; %s", why->message, why->hint);
}

bool findings_order_took(const struct findings *findings, const struct limits *limits)
{
    return !findings->has_names || !(findings->kept & ONLY_FUNCTIONS) ||
           MIN(findings->placed_percent, findings->placed_bytes_percent) >= limits->least_placed;
}

// A name that is gone costs nothing by itself, so it only stands in for the gain.
static struct error *need_names(const struct findings *findings, const struct limits *limits)
{
    double most = limits->most_stale >= 0 ? limits->most_stale
                  : findings->has_gain    ? 100
                                          : MOST_STALE_PERCENT;
    if (findings->stale_percent <= most)
        return NULL;
    return error_hint(
        error_new("%s is stale: %.1f%% of its names are not in %s (the limit is %g%%)",
                  findings->place->path, findings->stale_percent, findings->binary->path, most),
        "record again, and regenerate it with `huddle order`");
}

// Make and Cargo do not link again for a file that only a flag names.
static struct error *with_step_to_relink(struct error *err, const struct findings *findings)
{
    const char *path = findings->binary->path;
    AUTO_FREE char *absolute = path_resolve(path);
    AUTO_FREE char *step = build_system_of("", absolute) == &build_system_cargo
                               ? must_strdup("touch its src/main.rs or src/lib.rs")
                               : text_format("remove %s", path);
    return error_hint(err,
                      "%s, and build again; if that does not help, link with the order as `huddle "
                      "relink` does, which also says what holds an order back",
                      step);
}

static struct error *not_linked(const struct findings *findings)
{
    size_t count = findings->free_to_move;
    return with_step_to_relink(
        error_new("%s was not linked with %s as it is now: %s function%s out of place%s",
                  findings->binary->path, findings->place->path, text_count(count).text,
                  count == 1 ? " is" : "s are",
                  findings->is_older ? ", and the order is the newer file" : ""),
        findings);
}

// The few functions that a renewal adds are too few to show in the share that is in place. Whoever
// lowers that limit has accepted some out of place.
static struct error *need_new_link(const struct findings *findings, const struct limits *limits)
{
    bool is_due = findings->predates && findings->kept & ONLY_FUNCTIONS &&
                  findings->free_to_move > arrlenu(findings->blame.held) &&
                  limits->least_placed >= LEAST_PLACED_PERCENT;
    return is_due ? not_linked(findings) : NULL;
}

static struct error *need_order(const struct findings *findings, const struct limits *limits)
{
    if (findings_order_took(findings, limits))
        return NULL;
    struct error *err =
        error_new("the order did not take: %.1f%% of it is in place in %s (the least is %g%%)",
                  MIN(findings->placed_percent, findings->placed_bytes_percent),
                  findings->binary->path, limits->least_placed);
    if (findings->binary->platform == PLATFORM_WINDOWS)
        return error_hint(err, "compile with /Gy, and link with /ORDER:@%s", findings->place->path);
    if (findings->binary->platform == PLATFORM_APPLE)
        return error_hint(
            err, "link with -order_file, and a file that `huddle order --linker ld64` wrote");
    if (!findings->predates || findings->blame.has_gcc_lto ||
        chief_cause(&findings->blame) != CAUSE_COUNT)
        return with_way_out(err, &findings->blame);
    text_append(&err->message, ", as its link is older than the order");
    return with_step_to_relink(err, findings);
}

static struct error *need_techniques(const struct findings *findings, const struct limits *limits)
{
    (void)limits;
    if (!findings->lacking)
        return NULL;
    AUTO_FREE char *names = technique_names(findings->lacking);
    AUTO_FREE char *list = order_file_sibling(findings->place->path, TECHNIQUES_SUFFIX);
    return error_hint(
        error_new("%s lacks what `huddle optimize` kept: %s", findings->binary->path, names),
        "link with the lines that it printed, or under `huddle relink`; or take those names out "
        "of %s",
        list);
}

static double most_lost(const struct limits *limits)
{
    return limits->most_lost >= 0 ? limits->most_lost : usual_most_lost_percent;
}

static bool has_lost_gain(const struct gain *gain, const struct limits *limits)
{
    return gain_lost_percent(gain) > most_lost(limits) && !gain_loss_is_slight(gain);
}

// The order has what ran, so it is not the one to renew.
static struct error *need_listed_code(const struct findings *findings, const struct limits *limits)
{
    bool is_due = has_lost_gain(&findings->gain, limits) &&
                  gain_chief_loss(&findings->gain) == LOSS_OF_MISPLACED;
    return is_due ? not_linked(findings) : NULL;
}

static struct error *need_gain(const struct findings *findings, const struct limits *limits)
{
    const struct gain *gain = &findings->gain;
    if (!has_lost_gain(gain, limits))
        return NULL;
    struct mapped total = gain_total(gain);
    struct error *err =
        error_new("%s has lost %.0f%% of its order's gain (the limit is %g%%): a run maps %s more "
                  "than with a fresh order",
                  findings->binary->path, gain_lost_percent(gain), most_lost(limits),
                  text_bytes(total.now - total.fresh).text);
    if (gain_chief_loss(gain) == LOSS_OF_DEPARTURES)
        text_append(&err->message, ", as its functions now run in %s, which has no order",
                    gain->departures.module);
    return err;
}

void findings_judge(struct findings *findings, const struct limits *limits)
{
    // A fresh order is of no use until it takes, so the gain comes last.
    static const struct {
        struct error *(*need)(const struct findings *findings, const struct limits *limits);
        enum verdict verdict;
    } rules[] = {{need_names, VERDICT_STALE},           {need_order, VERDICT_NOT_TAKEN},
                 {need_new_link, VERDICT_NOT_TAKEN},    {need_techniques, VERDICT_LACKS},
                 {need_listed_code, VERDICT_NOT_TAKEN}, {need_gain, VERDICT_GAIN_LOST}};
    for (size_t i = 0; i < COUNT_OF(rules) && !findings->failure; i++) {
        findings->failure = rules[i].need(findings, limits);
        findings->verdict = findings->failure ? rules[i].verdict : VERDICT_PASS;
    }
}

void findings_cleanup(struct findings *findings)
{
    gain_cleanup(&findings->gain);
    order_check_cleanup(&findings->check);
    blame_cleanup(&findings->blame);
    arrfree(findings->pinned);
    binary_free(findings->binary);
    free(findings->symbols_path);
    order_file_cleanup(&findings->order);
    error_free(findings->failure);
}
