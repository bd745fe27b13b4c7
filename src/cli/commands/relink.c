#include "link/relink.h"
#include "base/array.h"
#include "base/process/child.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "cli/options.h"
#include "link/check/summary.h"

static void describe(const struct link_target *target, const struct link_report *report)
{
    link_summary_say(report, target->name);
    AUTO_FREE char *others = technique_names(report->applied.set & ~ONLY_FUNCTIONS);
    if (*others)
        say("%s: also has %s", target->name, others);
    EACH_TECHNIQUE_IN (id, target->techniques & ~report->applied.set)
        warn("%s is linked without %s, as %s", target->name, link_techniques[id]->name,
             report->applied.obstacles[id]);
    if (link_needs_function_sections(report))
        warn_of(blame_explain(&report->blame, CAUSE_NO_FUNCTION_SECTIONS));
}

static const char *orders_folder = ".";

static const struct option_spec specs[] = {
    {"orders", "DIR", "where the order files are (default: this folder)", .text = &orders_folder},
    {0},
};

static struct error *run(struct invocation *invocation)
{
    char **argv = invocation->operands;
    if (!argv[0])
        return error_usage("name the build command");
    AUTO_FREE char *builder = NULL;
    TRY(program_find(argv[0], &builder));

    signals_catch_interrupts();
    CLEANUP(relink) struct relink relink = {0};
    TRY(relink_prepare(&relink, orders_folder));
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    TRY(relink_build(&relink, stash, argv, 0));
    EACH (target, relink.targets)
        TRY(relink_failure(&relink, target));

    stash_commit(stash);
    EACH (target, relink.targets)
        describe(target, relink_report_for(&relink, target));
    return NULL;
}

const struct command command_relink = {
    .name = "relink",
    .summary = "Run your build, and apply the order files as it links",
    .examples = "  huddle relink -- make -j8\n"
                "  huddle relink --orders orders -- cmake --build build\n"
                "  huddle relink -- cargo build --release\n",
    .usage = "[--orders DIR] -- BUILD ARGS",
    .details =
        "Has each module that has an order file linked again, by the build's own linker: lld,\n"
        "gold, GNU ld or mold. It gets all that `huddle optimize` kept. Whatever the build "
        "compiles\n"
        "gets -ffunction-sections, and -fdata-sections if data is ordered. If the build fails or "
        "a\n"
        "module is not linked, the binaries are put back as they were.\n",
    .runs_program = true,
    .options = specs,
    .run = run,
};
