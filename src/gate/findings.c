#include "gate/findings.h"

#include "base/text.h"
#include "link/check/summary.h"

static const double usual_most_lost_percent = 20;

const char *const verdict_names[] = {
    "pass", "gain lost", "stale", "not in order", "lacks techniques", "no binary", "not checked"};

static struct error *with_way_out(struct error *err, const struct blame *blame)
{
    enum cause chief = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (blame->causes[cause].functions > blame->causes[chief].functions)
            chief = cause;
    if (!blame->causes[chief].functions)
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
    return with_way_out(err, &findings->blame);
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

static struct error *need_gain(const struct findings *findings, const struct limits *limits)
{
    double lost = gain_lost_percent(&findings->gain);
    double most = limits->most_lost >= 0 ? limits->most_lost : usual_most_lost_percent;
    if (lost <= most || gain_loss_is_slight(&findings->gain))
        return NULL;
    struct mapped total = gain_total(&findings->gain);
    return error_new("%s has lost %.0f%% of its order's gain (the limit is %g%%): a run maps %s "
                     "more than with a fresh order",
                     findings->binary->path, lost, most, text_bytes(total.now - total.fresh).text);
}

void findings_judge(struct findings *findings, const struct limits *limits)
{
    // A fresh order is of no use until it takes, so the gain comes last.
    static const struct {
        struct error *(*need)(const struct findings *findings, const struct limits *limits);
        enum verdict verdict;
    } rules[] = {{need_names, VERDICT_STALE},
                 {need_order, VERDICT_NOT_TAKEN},
                 {need_techniques, VERDICT_LACKS},
                 {need_gain, VERDICT_GAIN_LOST}};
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
    binary_free(findings->binary);
    free(findings->symbols_path);
    order_file_cleanup(&findings->order);
    error_free(findings->failure);
}
