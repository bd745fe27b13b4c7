#include "analyze/functions_table.h"
#include "capture/capture.h"
#include "cli/options.h"

static const char *const table_names[] = {"functions", NULL};
static void (*const table_makers[])(const struct profile *, enum format, struct table *) = {
    functions_table,
};

static struct error *run(struct invocation *invocation)
{
    int which = 0, format = FORMAT_TEXT;
    const struct option_spec specs[] = {
        {"table", "T", "functions (default)", .choice = &which, .choices = table_names},
        OPTION_FORMAT(&format),
        {0},
    };
    char **captures;
    TRY(options_parse(invocation, specs, &captures));
    if (!captures[0] || captures[1])
        return error_usage("name one capture");

    CLEANUP(profile) struct profile profile = {0};
    TRY(capture_read(captures[0], &profile));
    CLEANUP(table) struct table table = {0};
    table_makers[which](&profile, format, &table);
    table_print(&table, format, stdout);
    return NULL;
}

const struct command command_report = {
    .name = "report",
    .summary = "Print a capture as a table",
    .examples = "  huddle report start.hud | less\n"
                "  huddle report start.hud --table functions --format csv > functions.csv\n",
    .usage = "CAPTURE [OPTIONS]",
    .details =
        "Names are demangled in text and Markdown, and as the linker knows them otherwise.\n",
    .run = run,
};
