#include "link/check.h"
#include "analyze/table.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/link_summary.h"
#include "cli/options.h"
#include "link/blame.h"
#include "link/order_file.h"
#include "symbols/demangle.h"

enum {
    EXAMPLES_SHOWN = 5,
    OBJECTS_SHOWN = 20
};

struct findings {
    const char *order_path, *binary_path;
    struct order_check check;
    size_t excused; // functions of the toolchain
    char **objects; // that need -ffunction-sections
    double placed_percent, placed_bytes_percent, stale_percent;
};

static void findings_cleanup(struct findings *findings)
{
    order_check_cleanup(&findings->check);
    strings_cleanup(&findings->objects);
}

static void print_list(const char *heading, char *const *items, size_t most)
{
    if (!items)
        return;
    printf("%s\n", heading);
    for (size_t i = 0; i < MIN(arrlenu(items), most); i++) {
        AUTO_FREE char *line = text_format("  %s\n", items[i]);
        terminal_put(stdout, line);
    }
    if (arrlenu(items) > most)
        printf("  and %s more\n", text_count(arrlenu(items) - most).text);
}

static void print_for_people(const struct findings *findings)
{
    const struct check_totals *totals = &findings->check.totals;
    printf("In place  %s of %s functions (%.1f%%), %s of %s (%.1f%%)\n",
           text_count(totals->placed).text, text_count(totals->functions).text,
           findings->placed_percent, text_bytes((double)totals->placed_bytes).text,
           text_bytes((double)totals->bytes).text, findings->placed_bytes_percent);
    printf("Names     %s of %s still exist (%.1f%% lost)\n",
           text_count(totals->names - totals->stale).text, text_count(totals->names).text,
           findings->stale_percent);
    printf("Pages     %s of 4 KiB (floor %s), in %s of 64 KiB (floor %s)\n",
           text_count(totals->now.pages).text, text_count(totals->floor.pages).text,
           text_count(totals->now.windows).text, text_count(totals->floor.windows).text);

    if (findings->excused)
        printf("Left out  %s functions of the statically linked C and C++ runtimes\n",
               text_count(findings->excused).text);

    AUTO_STRINGS char **stale = NULL;
    EACH (name, findings->check.stale_names)
        arrput(stale, demangle(*name));
    print_list("Stale names:", stale, EXAMPLES_SHOWN);
    AUTO_STRINGS char **stuck = NULL;
    EACH (function, findings->check.stuck)
        arrput(stuck, demangle((*function)->names[0]));
    print_list("Out of place:", stuck, EXAMPLES_SHOWN);
    print_list("Compiled without -ffunction-sections:", findings->objects, OBJECTS_SHOWN);
}

static void print_for_scripts(const struct findings *findings, enum format format)
{
    const struct check_totals *totals = &findings->check.totals;
    const struct {
        const char *name;
        uint64_t value;
    } figures[] = {
        {"names", totals->names},         {"stale", totals->stale},
        {"functions", totals->functions}, {"placed", totals->placed},
        {"bytes", totals->bytes},         {"placed_bytes", totals->placed_bytes},
        {"pages", totals->now.pages},     {"windows", totals->now.windows},
    };
    CLEANUP(table) struct table table = {0};
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        table_column(&table, figures[i].name, true);
        table_integer(&table, figures[i].value);
    }
    table_print(&table, format, stdout);
}

static struct error *judge(const struct findings *findings, double least_placed, double most_stale)
{
    if (findings->stale_percent > most_stale)
        return error_hint(
            error_new("%s is stale: %.1f%% of its names are not in %s (the limit is %g%%)",
                      findings->order_path, findings->stale_percent, findings->binary_path,
                      most_stale),
            "record again, and regenerate it with `huddle order`");
    double placed = MIN(findings->placed_percent, findings->placed_bytes_percent);
    if (placed >= least_placed)
        return NULL;
    struct error *err =
        error_new("the order did not take: %.1f%% of it is in place in %s (the least is %g%%)",
                  placed, findings->binary_path, least_placed);
    if (findings->objects)
        return error_hint(
            err, "compile the files above with -ffunction-sections, and link with the order");
    return error_hint(err,
                      "link with the order, as `huddle relink` does, from objects compiled with "
                      "-ffunction-sections");
}

static struct error *run(struct invocation *invocation)
{
    double least_placed = LEAST_PLACED_PERCENT, most_stale = MOST_STALE_PERCENT;
    int format = FORMAT_TEXT;
    AUTO_ARRAY char **symbols = NULL;
    const struct option_spec specs[] = {
        {"min-placed", "PERCENT", "of functions and of bytes that must be in place (default 90)",
         .percent = &least_placed},
        {"max-stale", "PERCENT", "of names that may be gone (default 10)", .percent = &most_stale},
        OPTION_SYMBOLS(&symbols),
        OPTION_FORMAT(&format),
        {0},
    };
    char **files;
    TRY(options_parse(invocation, specs, &files));
    if (!files[0] || !files[1] || files[2])
        return error_usage("name an order file and a binary");
    TRY(options_check_symbols(symbols));

    CLEANUP(order_file) struct order_file order = {0};
    TRY(order_file_read(files[0], &order));
    CLEANUP(binary) struct binary *binary = NULL;
    TRY(binary_load(files[1], symbols, &binary));
    TRY(binary_need_symbols(binary));
    size_t excused = excuse_toolchain(binary);

    CLEANUP(findings)
    struct findings findings = {files[0], files[1], order_check(order.names, binary), excused};
    const struct check_totals *totals = &findings.check.totals;
    bool is_all_stale = totals->stale && !totals->functions;
    findings.placed_percent = is_all_stale ? 0 : percent(totals->placed, totals->functions);
    findings.placed_bytes_percent = is_all_stale ? 0 : percent(totals->placed_bytes, totals->bytes);
    findings.stale_percent = totals->names ? percent(totals->stale, totals->names) : 0;
    if (format == FORMAT_TEXT) {
        findings.objects =
            findings.check.stuck ? blame_near_binary(findings.check.stuck, binary) : NULL;
        print_for_people(&findings);
    } else {
        print_for_scripts(&findings, format);
    }
    return judge(&findings, least_placed, most_stale);
}

const struct command command_check = {
    .name = "check",
    .summary = "Did an order take, and is it stale?",
    .examples =
        "  huddle check game.linkorder.txt build/game\n"
        "  huddle check --min-placed 98 --max-stale 2 libengine.linkorder.txt libengine.so\n",
    .usage = "ORDER BINARY [OPTIONS]",
    .details =
        "Reads the linked addresses. Exits with 1 if a threshold is not met, so it can gate CI.\n",
    .run = run,
};
