#include "link/summary.h"

#include "base/terminal.h"
#include "base/text.h"

static const double most_unsectioned_percent = 2;

static bool matters(uint64_t stuck, const struct link_report *report)
{
    return stuck && percent(stuck, report->totals.functions) > most_unsectioned_percent;
}

static void blame_prebuilt(const struct link_report *report)
{
    AUTO_FREE char *files = text_list(report->prebuilt_files, 3);
    warn_of(error_hint(error_new("only whole objects can move in what the system compiled without "
                                 "-ffunction-sections: %s",
                                 files),
                       "for all of the gain, build that code from source"));
}

void link_summary_say(const struct link_report *report, const char *module)
{
    const struct check_totals *totals = &report->totals;
    if (!report->has_symbols) {
        warn("%s was linked by %s with its order, but has no symbols to confirm that by", module,
             report->linker);
        return;
    }
    say("%s: linked by %s, with %s of %s functions in place (%.1f%% of their bytes)", module,
        report->linker, text_count(totals->placed).text, text_count(totals->functions).text,
        percent(totals->placed_bytes, totals->bytes));
    if (matters(report->prebuilt, report))
        blame_prebuilt(report);
    if (text_equal(report->linker, "mold") && !link_needs_function_sections(report) &&
        percent(totals->placed, totals->functions) < LEAST_PLACED_PERCENT)
        warn_of(error_hint(error_new("mold leaves static C and C++ runtimes where they are"),
                           "for all of the gain, link with -fuse-ld=lld"));
    if (totals->names && percent(totals->stale, totals->names) > MOST_STALE_PERCENT)
        warn_of(
            error_hint(error_new("the order for %s is stale: %.0f%% of its names no longer exist",
                                 module, percent(totals->stale, totals->names)),
                       "record again, and regenerate it with `huddle order`"));
}

bool link_needs_function_sections(const struct link_report *report)
{
    return matters(report->unsectioned, report);
}

char *link_obstacle(const struct link_report *report)
{
    return matters(report->unsectioned + report->prebuilt, report)
               ? must_strdup("some of the code was compiled without -ffunction-sections")
               : NULL;
}
