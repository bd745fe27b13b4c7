#include "analyze/report.h"
#include "base/array.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/inputs.h"
#include "cli/options.h"
#include "symbols/demangle.h"

#include <fnmatch.h>

#define REPORT_ADDRESS(name) &report_##name,
#define REPORT_NAME(name) #name,
static const struct report *const reports[] = {EACH_REPORT(REPORT_ADDRESS)};
static const char *const report_names[] = {EACH_REPORT(REPORT_NAME) NULL};

static bool is_meant(const struct function *symbol, const char *label, const char *wanted)
{
    for (uint32_t i = 0; i < symbol->name_count; i++)
        if (name_is_meant_by(symbol->names[i], wanted))
            return true;
    return text_equal(label, wanted);
}

// C++ names are full of a glob's characters, so it is one only if no function has that name.
static struct error *choose_functions(const struct profile *profile, const char *capture,
                                      const char *wanted, bool *chosen)
{
    CLEANUP(labels) struct labels labels = labels_of(profile, LABELS_DEMANGLED | LABELS_DISTINCT);
    size_t count = 0;
    for (size_t i = 0; i < arrlenu(profile->functions); i++)
        count += chosen[i] = is_meant(&profile->functions[i].symbol, labels.names[i], wanted);
    if (count > 0)
        return NULL;
    for (size_t i = 0; i < arrlenu(profile->functions); i++)
        count += chosen[i] = fnmatch(wanted, labels.names[i], 0) == 0;
    if (count > 0)
        return NULL;
    return error_hint(error_new("%s has no function named %s", capture, wanted),
                      "it may be inlined or may not have run; a glob such as '*name*' finds more");
}

static void warn_of_gaps(const struct profile *profile, const struct report *report,
                         const struct table *table, const char *capture)
{
    size_t uncounted = arrlenu(profile->uncounted);
    if (!table->cells)
        warn_of(error_hint(error_new("%s has no %s to show", capture, report->name), "%s",
                           report->when_empty));
    else if (uncounted && report == &report_calls)
        warn("calls of %s function%s were not counted; --table functions says which, and why",
             text_count(uncounted).text, plural(uncounted));
}

static struct error *run(struct invocation *invocation)
{
    int which = -1, format = FORMAT_TEXT;
    const char *function = NULL;
    CLEANUP(input_options) struct input_options inputs = {0};
    const struct option_spec specs[] = {
        {"table", "T", "functions (default), calls, sites or pages", .choice = &which,
         .choices = report_names},
        {"function", "NAME", "only this one (or a glob); by default, its callers and callees",
         .text = &function},
        OPTION_FORMAT(&format),
        {"binary", "FILE", "for pages: the relinked build; or where imported functions are",
         .list = &inputs.binaries},
        OPTIONS_FOR_ONE_INPUT(&inputs),
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    if (!captures[0] || captures[1])
        return error_hint(error_usage("name one capture"), "`huddle merge` makes one of many");

    CLEANUP(profile) struct profile profile = {0};
    TRY(input_read(captures[0], &inputs, &profile));
    bool is_relink_given = inputs.binaries && !inputs.needs_binaries;
    const struct report *report = which >= 0        ? reports[which]
                                  : function        ? &report_calls
                                  : is_relink_given ? &report_pages
                                                    : &report_functions;
    if (report == &report_pages ? function != NULL : is_relink_given)
        return error_usage("--%s does not go with --table %s",
                           report == &report_pages ? "function" : "binary", report->name);
    AUTO_FREE bool *chosen = function ? must_calloc(arrlenu(profile.functions), 1) : NULL;
    if (function)
        TRY(choose_functions(&profile, captures[0], function, chosen));
    bool is_for_people = format_is_for_people(format);
    CLEANUP(labels)
    struct labels labels =
        labels_of(&profile, is_for_people ? LABELS_DEMANGLED | LABELS_DISTINCT : 0);
    CLEANUP(totals) struct totals totals = totals_of(&profile);

    CLEANUP(playback) struct playback playback = {0};
    if (report->needs_playback)
        TRY(playback_run(&profile.timeline, NULL, &playback));

    CLEANUP(table) struct table table = {0};
    struct report_job job = {&profile, &totals,         labels.names,   is_for_people,
                             chosen,   inputs.binaries, inputs.symbols, &playback};
    TRY(report->fill(&job, &table));
    table_print(&table, format, stdout);
    playback_warn(&playback);
    warn_of_gaps(&profile, report, &table, captures[0]);
    return NULL;
}

const struct command command_report = {
    .name = "report",
    .summary = "Print a capture as a table",
    .examples = "  huddle report start.hud | less\n"
                "  huddle report frame.hud --function 'World::update'\n"
                "  huddle report start.hud --table pages\n"
                "  huddle report frame.hud --table calls --format csv > calls.csv\n",
    .usage = "INPUT [OPTIONS]",
    .details =
        "functions  each function's first call, calls and samples\n"
        "calls      each pair of caller and callee\n"
        "sites      the targets of each indirect call\n"
        "pages      what is resident, by section, before and after ordering\n\n"
        "Names are demangled in text and Markdown, and as the linker knows them otherwise.\n",
    .run = run,
};
