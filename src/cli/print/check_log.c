#include "cli/print/check_log.h"

#include "base/array.h"
#include "base/text.h"
#include "cli/print/name_list.h"
#include "link/check/check.h"
#include "link/check/link_log.h"

enum {
    A_FEW = 20 // with no order file to take a share of
};

static void print_for_people(const struct link_log *log, const char *verdict)
{
    printf("LNK4037   %s absent or static\n", text_count(arrlenu(log->absent)).text);
    printf("LNK4065   %s compiled without /Gy\n", text_count(arrlenu(log->not_comdat)).text);
    if (log->other_count)
        printf("Left out  %s of other order files\n", text_count(log->other_count).text);
    printf("Verdict   %s\n", verdict);
    print_names("Absent or static:", (const char *const *)log->absent);
    print_names("Compiled without /Gy:", (const char *const *)log->not_comdat);
}

static void print_for_scripts(const struct link_log *log, const char *verdict, enum format format)
{
    CLEANUP(table) struct table table = {0};
    TABLE_NUMBERS(&table, "lnk4037", "lnk4065");
    TABLE_TEXTS(&table, "verdict");
    table_integer(&table, arrlenu(log->absent));
    table_integer(&table, arrlenu(log->not_comdat));
    table_string(&table, verdict);
    table_print(&table, format, stdout);
}

struct error *check_log(const struct log_check *check)
{
    CLEANUP(link_log) struct link_log log = {0};
    TRY(link_log_read(check->log_path, check->order_path, check->order, &log));
    size_t count = arrlenu(log.absent) + arrlenu(log.not_comdat);
    size_t listed = check->order ? arrlenu(check->order->names) : 0;
    bool is_stale = listed ? percent(count, listed) > check->most_stale : count > A_FEW;
    const char *verdict = is_stale ? "regenerate" : count ? "a few, harmless" : "no warnings";
    if (check->format == FORMAT_TEXT)
        print_for_people(&log, verdict);
    else
        print_for_scripts(&log, verdict, check->format);
    if (!is_stale)
        return NULL;

    struct error *err =
        listed
            ? error_new(
                  "%s shows that the linker ignored %s of the %s names in %s (the limit is %g%%)",
                  check->log_path, text_count(count).text, text_count(listed).text,
                  check->order_path, check->most_stale)
            : error_new("%s shows that the linker ignored %s names (the limit is %d without the "
                        "order file)",
                        check->log_path, text_count(count).text, A_FEW);
    return error_hint(err, "%srecord again, and regenerate it with `huddle order`",
                      log.not_comdat ? "compile with /Gy; then " : "");
}
