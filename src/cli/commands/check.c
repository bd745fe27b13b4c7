#include "link/check/check.h"
#include "analyze/table.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/print/check_log.h"
#include "cli/print/name_list.h"
#include "link/check/blame.h"
#include "link/check/link_log.h"
#include "link/check/list_rules.h"
#include "link/check/runtimes.h"
#include "link/check/summary.h"
#include "link/order_file.h"
#include "link/techniques/technique.h"
#include "symbols/load.h"
#include "symbols/search/windows_search.h"

enum {
    OBJECTS_SHOWN = 20
};

enum subject {
    ORDER_ALONE,
    LOG_ALONE,
    ORDER_AND_LOG,
    ORDER_AND_BINARY,
};
static const struct option_cases subjects = {
    .names = (const char *const[]){"an order file alone", "a log alone", "an order file and a log",
                                   "an order file and a binary", NULL}};

static bool has_binary(int subject)
{
    return subject == ORDER_AND_BINARY;
}

static bool finds_stale_names(int subject)
{
    return subject == ORDER_AND_LOG || subject == ORDER_AND_BINARY;
}

static bool has_table(int subject)
{
    return subject != ORDER_ALONE;
}

static struct {
    double least_placed, most_stale;
    int format;
    struct symbol_search symbols;
    char **allowed, **denied, **partial; // arrays
    uint64_t least_count;
    const char *architecture, *log_path;
    bool ignores_symbol_path;
} options = {LEAST_PLACED_PERCENT, MOST_STALE_PERCENT, FORMAT_TEXT};

struct findings {
    const char *order_path, *binary_path;
    struct order_check check;
    size_t excused; // functions of the toolchain
    enum platform platform;
    struct blame blame;
    technique_set kept, lacking; // by `optimize`; and of those, in the binary
    double placed_percent, placed_bytes_percent, stale_percent;
};

static void findings_cleanup(struct findings *findings)
{
    order_check_cleanup(&findings->check);
    blame_cleanup(&findings->blame);
}

static void print_causes(const struct blame *blame)
{
    AUTO_ARRAY char **objects = NULL;
    EACH (name, blame->causes[CAUSE_NO_FUNCTION_SECTIONS].names)
        arrput(objects, (char *)path_short(*name));
    print_list("Compiled without -ffunction-sections:", objects, OBJECTS_SHOWN);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        uint64_t count = blame->causes[cause].functions;
        if (!count || cause == CAUSE_NO_FUNCTION_SECTIONS)
            continue;
        CLEANUP(error) struct error *why = blame_explain(blame, cause);
        AUTO_FREE char *line = text_format("%s function%s cannot move, as %s\n",
                                           text_count(count).text, plural(count), why->message);
        terminal_put(stdout, line);
    }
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

    AUTO_FREE char *present =
        technique_names(findings->kept & ~findings->lacking & ~ONLY_FUNCTIONS);
    AUTO_FREE char *lacking = technique_names(findings->lacking);
    if (*present)
        printf("Also has  %s\n", present);
    if (*lacking)
        printf("Lacks     %s\n", lacking);
    if (findings->excused)
        printf("Left out  %s functions of the statically linked C and C++ runtimes\n",
               text_count(findings->excused).text);

    print_names("Stale names:", findings->check.stale_names);
    AUTO_ARRAY const char **stuck = NULL;
    EACH (function, findings->check.stuck)
        arrput(stuck, (*function)->names[0]);
    print_names("Out of place:", stuck);
    print_causes(&findings->blame);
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

static struct error *need_techniques(const struct findings *findings)
{
    AUTO_FREE char *names = technique_names(findings->lacking);
    AUTO_FREE char *list = order_file_sibling(findings->order_path, TECHNIQUES_SUFFIX);
    return findings->lacking
               ? error_hint(
                     error_new("%s lacks what `huddle optimize` kept: %s", findings->binary_path,
                               names),
                     "link with the lines that it printed, or under `huddle relink`; or take "
                     "those names out of %s",
                     list)
               : NULL;
}

static struct error *find_techniques(struct findings *findings)
{
    findings->kept = ONLY_FUNCTIONS;
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!succeeded(elf_file_open(findings->binary_path, &file)))
        return NULL;
    TRY(techniques_read(findings->order_path, &findings->kept));
    EACH_TECHNIQUE_IN (id, findings->kept)
        if (!technique_has_taken(id, &file, findings->order_path))
            findings->lacking |= TECHNIQUE_BIT(id);
    return NULL;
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
    if (placed >= least_placed || !(findings->kept & ONLY_FUNCTIONS))
        return need_techniques(findings);
    struct error *err =
        error_new("the order did not take: %.1f%% of it is in place in %s (the least is %g%%)",
                  placed, findings->binary_path, least_placed);
    if (findings->platform == PLATFORM_WINDOWS)
        return error_hint(err, "compile with /Gy, and link with /ORDER:@%s", findings->order_path);
    if (findings->platform == PLATFORM_APPLE)
        return error_hint(
            err, "link with -order_file, and a file that `huddle order --linker ld64` wrote");
    return with_way_out(err, &findings->blame);
}

static struct error *check_binary(const char *order_path, struct order_file *order,
                                  const char *binary_path)
{
    TRY(symbol_search_check(&options.symbols));
    if (options.ignores_symbol_path)
        unsetenv(NT_SYMBOL_PATH);
    CLEANUP(binary) struct binary *binary = NULL;
    TRY(binary_load_slice(binary_path, options.architecture, &options.symbols, &binary));
    if (options.architecture && binary->platform != PLATFORM_APPLE)
        return error_hint(error_usage("--arch does not go with %s", binary_path),
                          "it is for a Mach-O file; leave it out");
    TRY(binary_need_symbols(binary));
    if (binary->platform == PLATFORM_APPLE)
        order_file_keep_for_apple(order, binary->architecture);
    if (!order->names)
        return error_hint(
            error_new("%s lists no functions for %s", order_path, binary->architecture),
            "choose another with --arch");
    size_t excused = excuse_toolchain(binary);

    CLEANUP(findings)
    struct findings findings = {order_path, binary_path, order_check(order->names, binary), excused,
                                binary->platform};
    const struct check_totals *totals = &findings.check.totals;
    TRY(find_techniques(&findings));
    findings.blame = blame_binary(&findings.check, binary);
    bool has_none = !totals->functions &&
                    (totals->stale || findings.blame.causes[CAUSE_CUSTOM_SECTION].functions);
    findings.placed_percent = has_none ? 0 : percent(totals->placed, totals->functions);
    findings.placed_bytes_percent = has_none ? 0 : percent(totals->placed_bytes, totals->bytes);
    findings.stale_percent = totals->names ? percent(totals->stale, totals->names) : 0;
    if (options.format == FORMAT_TEXT)
        print_for_people(&findings);
    else
        print_for_scripts(&findings, options.format);
    return judge(&findings, options.least_placed, options.most_stale);
}

static struct error *check_list(const char *order_path, const struct order_file *order)
{
    CLEANUP(list_rules) struct list_rules rules = {.least_count = options.least_count};
    TRY(name_set_read(options.allowed, &rules.allowed));
    TRY(name_set_read(options.denied, &rules.denied));
    TRY(name_set_read(options.partial, &rules.partial));
    AUTO_STRINGS char **broken = list_rules_broken(&rules, order->names);
    AUTO_FREE char *faults = NULL;
    EACH (fault, broken)
        text_append(&faults, "%s%s", faults ? "; " : "", *fault);
    if (faults)
        return error_hint(error_new("%s is not valid: %s", order_path, faults),
                          "record and order again, or change the rule");
    if (options.format == FORMAT_TEXT)
        printf("Order file is valid: its %s names meet every rule\n",
               text_count(arrlenu(order->names)).text);
    return NULL;
}

static const struct option_spec specs[] = {
    {"min-placed", "PERCENT", "of functions and of bytes that must be in place (default 90)",
     .percent = &options.least_placed, .is_for = has_binary},
    {"max-stale", "PERCENT", "of names that may be gone (default 10)",
     .percent = &options.most_stale, .is_for = finds_stale_names},
    {"allowlist", "LIST", "names that must be listed: a,b,c or @FILE", .list = &options.allowed},
    {"denylist", "LIST", "names that must not", .list = &options.denied},
    {"partial", "LIST", "names that must be in this order, if listed", .list = &options.partial},
    {"min-count", "N", "the least number of names", .integer = &options.least_count},
    {"log", "FILE", "sum up LNK4037 and LNK4065 in a log of link.exe or lld-link",
     .text = &options.log_path},
    {"arch", "A", "of a fat Mach-O file, check this part (default: arm64)",
     .text = &options.architecture, .is_for = has_binary},
    OPTION_SYMBOLS(&options.symbols, .is_for = has_binary),
    OPTION_IGNORE_SYMBOL_PATH(&options.ignores_symbol_path, .is_for = has_binary),
    OPTION_FORMAT(&options.format, .is_for = has_table),
    {0},
};

static struct error *run(struct invocation *invocation)
{
    char **files = invocation->operands;
    size_t count = 0;
    while (files[count])
        count++;
    if (count && !options.log_path && file_is_link_log(files[count - 1]))
        options.log_path = files[--count];
    bool has_rules = options.allowed || options.denied || options.partial || options.least_count;
    size_t least_files = has_rules ? 1 : options.log_path ? 0 : 2;
    if (count > 2 || count < least_files)
        return error_usage("name an order file and a binary");
    TRY(options_check_case(invocation->command, subjects,
                           count == 2         ? ORDER_AND_BINARY
                           : count == 0       ? LOG_ALONE
                           : options.log_path ? ORDER_AND_LOG
                                              : ORDER_ALONE));

    CLEANUP(order_file) struct order_file order = {0};
    if (count > 0)
        TRY(order_file_read(files[0], &order));
    if (options.log_path && count == 2 && options.format != FORMAT_TEXT)
        return error_usage("--format gives one table: check the log and the binary in turn");
    if (has_rules)
        TRY(check_list(files[0], &order));
    if (options.log_path)
        TRY(check_log(&(struct log_check){options.log_path, count ? files[0] : NULL,
                                          count ? &order : NULL, options.most_stale,
                                          options.format}));
    return count == 2 ? check_binary(files[0], &order, files[1]) : NULL;
}

const struct command command_check = {
    .name = "check",
    .summary = "Did an order take, and is it stale?",
    .examples =
        "  huddle check game.linkorder.txt build/game\n"
        "  huddle check --min-placed 98 --max-stale 2 libengine.linkorder.txt libengine.so\n"
        "  huddle check Game.linkorder.txt --log msbuild.log\n"
        "  huddle check libgame.linkorder.txt --allowlist JNI_OnLoad --min-count 500\n",
    .usage = "ORDER [BINARY|LOG] [OPTIONS]",
    .details = "Reads the linked addresses. Exits with 1 if a threshold is not met, or the\n"
               "binary lacks a technique that `huddle optimize` kept, so it can gate CI.\n",
    .options = specs,
    .run = run,
};
