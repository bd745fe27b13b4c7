#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "cli/print/check_log.h"
#include "cli/print/check_output.h"
#include "cli/training_options.h"
#include "link/check/link_log.h"
#include "link/check/list_rules.h"
#include "link/check/summary.h"
#include "symbols/search/windows_search.h"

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
    struct limits limits;
    int format;
    char **captures; // array
    struct training_options training;
    char **allowed, **denied, **partial; // arrays
    uint64_t least_count;
    const char *architecture, *log_path;
    bool ignores_symbol_path;
} options = {{LEAST_PLACED_PERCENT, NOT_GIVEN_PERCENT, NOT_GIVEN_PERCENT}, FORMAT_TEXT};

// All but the last are printed here, which leaves that one to main().
static struct error *take_failures(struct gate *gate)
{
    struct error *last = NULL;
    fflush(stdout);
    EACH (findings, gate->modules) {
        if (findings->failure && last)
            report_error(last);
        last = TAKE(findings->failure) ?: last;
    }
    return last;
}

static struct error *check_binaries(char *const *operands)
{
    TRY(symbol_search_check(&options.training.run.record_options.symbols));
    if (options.ignores_symbol_path)
        unsetenv(NT_SYMBOL_PATH);
    training_options_finish(&options.training);
    struct gate_request request = {
        operands,
        {options.captures, options.training.commands, &options.training.run},
        options.limits,
        options.architecture};
    CLEANUP(gate) struct gate gate = {0};
    TRY(gate_check(&request, &gate));
    check_print(&gate, options.format);
    return take_failures(&gate);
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
    {"capture", "FILE", "a run of this build, to judge the gain by (repeatable)",
     .list = &options.captures, .is_for = has_binary},
    {"train", "CMD", "a command to record for that (repeatable)",
     .list = &options.training.commands, .is_for = has_binary},
    {"max-lost", "PERCENT", "of the gain that may be lost (default 20)",
     .percent = &options.limits.most_lost, .is_for = has_binary},
    {"min-placed", "PERCENT", "of functions and of bytes that must be in place (default 90)",
     .percent = &options.limits.least_placed, .is_for = has_binary},
    {"max-stale", "PERCENT", "of names that may be gone (default 10; with a run, any)",
     .percent = &options.limits.most_stale, .is_for = finds_stale_names},
    TRAINING_OPTIONS(options.training),
    {"allowlist", "LIST", "names that must be listed: a,b,c or @FILE", .list = &options.allowed},
    {"denylist", "LIST", "names that must not", .list = &options.denied},
    {"partial", "LIST", "names that must be in this order, if listed", .list = &options.partial},
    {"min-count", "N", "the least number of names", .integer = &options.least_count},
    {"log", "FILE", "sum up LNK4037 and LNK4065 in a log of link.exe or lld-link",
     .text = &options.log_path},
    {"arch", "A", "of a fat Mach-O file, check this part (default: arm64)",
     .text = &options.architecture, .is_for = has_binary},
    OPTION_SYMBOLS(&options.training.run.record_options.symbols, .is_for = has_binary),
    OPTION_IGNORE_SYMBOL_PATH(&options.ignores_symbol_path, .is_for = has_binary),
    OPTION_FORMAT(&options.format, .is_for = has_table),
    {0},
};

static bool has_rules(void)
{
    return options.allowed || options.denied || options.partial || options.least_count;
}

// The rules and a log are about one order file, and need no binary.
static struct error *check_order_file(const char *path)
{
    CLEANUP(order_file) struct order_file order = {0};
    if (path)
        TRY(order_file_read(path, &order));
    if (has_rules())
        TRY(check_list(path, &order));
    double most_stale = options.limits.most_stale;
    struct log_check log = {options.log_path, path, path ? &order : NULL,
                            most_stale < 0 ? MOST_STALE_PERCENT : most_stale, options.format};
    return options.log_path ? check_log(&log) : NULL;
}

static struct error *run(struct invocation *invocation)
{
    AUTO_ARRAY char **files = NULL;
    for (char **operand = invocation->operands; *operand; operand++)
        arrput(files, *operand);
    if (files && !options.log_path && file_is_link_log(arrlast(files)))
        options.log_path = arrpop(files);
    size_t count = arrlenu(files);
    bool is_folder = count && path_is_folder(files[0]);
    bool has_binaries = count > 1 || is_folder;
    bool reads_order_file = has_rules() || options.log_path;
    if ((!has_binaries && !reads_order_file) || (has_rules() && !count))
        return error_usage("name an order file and a binary, or a folder of each");
    if (reads_order_file && (is_folder || count > 2))
        return error_usage("a log, and rules for the names, go with one order file");
    TRY(options_check_case(invocation->command, subjects,
                           has_binaries       ? ORDER_AND_BINARY
                           : count == 0       ? LOG_ALONE
                           : options.log_path ? ORDER_AND_LOG
                                              : ORDER_ALONE));
    if (options.limits.most_lost >= 0 && !options.captures && !options.training.commands)
        return error_hint(error_usage("--max-lost goes with a run of the binary"),
                          "add --capture FILE or --train CMD");
    if (options.log_path && has_binaries && options.format != FORMAT_TEXT)
        return error_usage("--format gives one table: check the log and the binary in turn");

    if (reads_order_file)
        TRY(check_order_file(count ? files[0] : NULL));
    return has_binaries ? check_binaries(files) : NULL;
}

const struct command command_check = {
    .name = "check",
    .summary = "Did an order take, and does it still pay?",
    .examples =
        "  huddle check game.linkorder.txt build/game\n"
        "  huddle check orders build --train 'build/app --version' --format markdown\n"
        "  huddle check --max-lost 10 --capture start.hud libengine.linkorder.txt libengine.so\n"
        "  huddle check Game.linkorder.txt --log msbuild.log\n"
        "  huddle check libgame.linkorder.txt --allowlist JNI_OnLoad --min-count 500\n",
    .usage = "ORDER|DIR [BINARY|DIR|LOG]... [OPTIONS]",
    .details =
        "Reads the linked addresses. With --capture or --train it also compares what a run of\n"
        "this build touches with what it would under a fresh order, by counts and not by timing.\n"
        "Exits with 1 if a threshold is not met, or the binary lacks a technique that\n"
        "`huddle optimize` kept, so it can gate CI.\n",
    .options = specs,
    .run = run,
};
