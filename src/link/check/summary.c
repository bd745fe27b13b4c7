#include "link/check/summary.h"

#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"

static const double most_stuck_percent = 2;

static const struct {
    const char *clause, *hint;
} wordings[CAUSE_COUNT] = {
    [CAUSE_NO_FUNCTION_SECTIONS] =
        {"only whole objects can move in what was compiled without -ffunction-sections",
         "run one clean build under `huddle relink`, which adds that flag"},
    [CAUSE_PREBUILT] =
        {"only whole objects can move in what the system compiled without -ffunction-sections",
         "for all of the gain, build that code from source"},
    [CAUSE_UNNAMED_SECTIONS] =
        {"this linker goes by the names of sections, which -fno-unique-section-names took away",
         "compile without that flag, or link with -fuse-ld=lld"},
    [CAUSE_PARTIAL_LINK] = {"a partial link (ld -r) left its functions in one section",
                            "give it objects with a section for each function, and no script that "
                            "merges .text.*"},
    [CAUSE_ASSEMBLY] = {"functions in assembly share one section",
                        "start each with `.section .text.NAME,\"ax\"`"},
    [CAUSE_SHARED_SECTION] = {"functions that share a named section can only move together",
                              "if a section attribute puts them there, give each its own name"},
    [CAUSE_MOLD_RUNTIME] = {"mold leaves static C and C++ runtimes where they are",
                            "for all of the gain, link with -fuse-ld=lld"},
    [CAUSE_CUSTOM_SECTION] =
        {"functions stay where a section attribute or a linker script puts them",
         "to have them ordered, leave them in .text"},
    [CAUSE_LARGE_MODEL] = {"each .ltext section of -mcmodel=large became an output section",
                           "link with lld or GNU ld, under `huddle relink`"},
    [CAUSE_OUTPUT_SECTIONS] = {"a linker orders each output section on its own, and the code is in "
                               "several",
                               "link without -z keep-text-section-prefix, --unique or the script "
                               "that divides it"},
    [CAUSE_OWN_SCRIPT] = {"the build's own linker script decides where the code goes",
                          "have it take all code with one plain *(.text .text.*)"},
    [CAUSE_LTO] = {"LTO did not give each function a section that is named after it",
                   "link with -ffunction-sections, and without -fno-unique-section-names"},
    [CAUSE_WILD] = {"wild, its linker, takes no order", "link with -fuse-ld=lld, and the order"},
};

struct error *blame_explain(const struct blame *blame, enum cause cause)
{
    AUTO_ARRAY char **names = NULL;
    EACH (name, blame->causes[cause].names)
        arrput(names, (char *)path_short(*name));
    AUTO_FREE char *list = names ? text_list(names, 5) : NULL;
    return error_hint(error_new("%s%s%s", wordings[cause].clause, list ? ": " : "", list ?: ""),
                      "%s", wordings[cause].hint);
}

// Clang always has some functions share a section, which is no news if the order took.
static bool matters(const struct link_report *report, enum cause cause)
{
    const struct check_totals *totals = &report->totals;
    uint64_t stuck = report->blame.causes[cause].functions;
    double placed = MIN(percent(totals->placed, totals->functions),
                        percent(totals->placed_bytes, totals->bytes));
    if (stuck && placed < LEAST_PLACED_PERCENT && stuck == totals->functions - totals->placed)
        return true;
    return stuck && percent(stuck, totals->functions) > most_stuck_percent &&
           (placed < LEAST_PLACED_PERCENT || cause != CAUSE_SHARED_SECTION);
}

void link_summary_say(const struct link_report *report, const char *module)
{
    const struct check_totals *totals = &report->totals;
    if (!(report->applied.set & ONLY_FUNCTIONS)) {
        say("%s: linked by %s, with its functions as they were", module, report->linker);
        return;
    }
    if (!report->has_symbols) {
        warn("%s was linked by %s with its order, but has no symbols to confirm that by", module,
             report->linker);
        return;
    }
    say("%s: linked by %s, with %s of %s functions in place (%.1f%% of their bytes)", module,
        report->linker, text_count(totals->placed).text, text_count(totals->functions).text,
        percent(totals->placed_bytes, totals->bytes));
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (cause != CAUSE_NO_FUNCTION_SECTIONS && matters(report, cause))
            warn_of(blame_explain(&report->blame, cause));
    if (totals->names && percent(totals->stale, totals->names) > MOST_STALE_PERCENT)
        warn_of(
            error_hint(error_new("the order for %s is stale: %.0f%% of its names no longer exist",
                                 module, percent(totals->stale, totals->names)),
                       "record again, and regenerate it with `huddle order`"));
}

bool link_needs_function_sections(const struct link_report *report)
{
    return matters(report, CAUSE_NO_FUNCTION_SECTIONS);
}

char *link_obstacle(const struct link_report *report)
{
    char *clauses = NULL;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        CLEANUP(error)
        struct error *err = matters(report, cause) ? blame_explain(&report->blame, cause) : NULL;
        if (err)
            text_append(&clauses, "%s%s", clauses ? "; " : "", err->message);
    }
    return clauses;
}
