#include "cli/print/check_markdown.h"

#include "base/text.h"
#include "cli/print/check_table.h"
#include "symbols/demangle.h"

#include <ctype.h>
#include <string.h>

enum {
    NEWS_SHOWN = 5,
    LONGEST_NAME = 120
};

static size_t longest_run_of_backticks(const char *text)
{
    size_t longest = 0;
    for (; *text; text++)
        longest = MAX(longest, strspn(text, "`"));
    return longest;
}

static void print_backticks(size_t count)
{
    while (count--)
        putchar('`');
}

// Only as code can a name not mention a user, refer to an issue or become a link.
static void print_code(const char *text)
{
    AUTO_FREE char *valid = text_valid_utf8(text);
    size_t inner = longest_run_of_backticks(valid);
    print_backticks(inner + 1);
    fputs(inner ? " " : "", stdout);
    for (const char *at = valid; *at; at++)
        putchar(iscntrl((unsigned char)*at) ? ' ' : *at);
    fputs(inner ? " " : "", stdout);
    print_backticks(inner + 1);
}

static void print_block(const char *language, const char *text)
{
    size_t fence = MAX(longest_run_of_backticks(text) + 1, 3);
    print_backticks(fence);
    printf("%s\n%s\n", language, text);
    print_backticks(fence);
    putchar('\n');
}

static void print_verdict(const struct gate *gate)
{
    size_t failed = 0, count = arrlenu(gate->modules);
    const struct findings *worst = NULL;
    EACH (findings, gate->modules) {
        failed += findings->failure != NULL;
        if (findings->has_gain && !gain_loss_is_slight(&findings->gain) &&
            (!worst || gain_lost_percent(&findings->gain) > gain_lost_percent(&worst->gain)))
            worst = findings;
    }
    printf("**Link order: %s", failed ? "fails" : "passes");
    if (failed && count > 1)
        printf(" in %zu of %zu modules", failed, count);
    printf(".**");
    if (worst) {
        putchar(' ');
        print_code(worst->place->name);
        printf(" has lost %.0f%% of its gain.", gain_lost_percent(&worst->gain));
    }
    printf("\n\n");
}

static void add_gain(struct table *table, const struct gain *gain)
{
    struct mapped total = gain_total(gain);
    double lost = gain_lost_percent(gain);
    table_text(table, "%.0f%%%s", lost, lost >= 1 && gain_loss_is_slight(gain) ? " (slight)" : "");
    table_string(table, text_bytes(total.now).text);
    table_string(table, text_bytes(total.fresh).text);
    table_string(table, text_bytes(total.unordered).text);
    table_string(table, text_count(arrlenu(gain->news)).text);
}

static void print_gains(const struct gate *gate)
{
    enum {
        GAIN_COLUMNS = 5
    };
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "Module", "Verdict");
    TABLE_NUMBERS(&table, "Gain lost", "Mapped", "With a fresh order", "With none", "New functions",
                  "In place", "Names gone");
    EACH (findings, gate->modules) {
        bool is_idle = findings_are_known(findings) && !findings->was_run;
        table_string(&table, findings->place->name);
        table_text(&table, "%s%s", verdict_names[findings->verdict], is_idle ? " (not run)" : "");
        if (findings->has_gain)
            add_gain(&table, &findings->gain);
        for (int i = 0; !findings->has_gain && i < GAIN_COLUMNS; i++)
            table_empty(&table);
        const double percents[] = {MIN(findings->placed_percent, findings->placed_bytes_percent),
                                   findings->stale_percent};
        for (size_t i = 0; i < COUNT_OF(percents); i++) {
            AUTO_FREE char *text = text_format("%.1f%%", percents[i]);
            table_string(&table, findings->has_names ? text : NULL);
        }
    }
    table_print(&table, FORMAT_MARKDOWN, stdout);
}

static void print_news(const struct findings *findings)
{
    const struct function *const *news = findings->gain.news;
    printf("\nThe largest functions that ran in ");
    print_code(findings->place->name);
    printf(" and are not in its order (%s in all, %s):\n\n", text_count(arrlenu(news)).text,
           text_bytes((double)findings->gain.new_bytes).text);
    for (size_t i = 0; i < MIN(arrlenu(news), NEWS_SHOWN); i++) {
        AUTO_FREE char *name = demangle_without_parameters(news[i]->names[0]);
        AUTO_FREE char *cut =
            text_format("%.*s%s", LONGEST_NAME, name, strlen(name) > LONGEST_NAME ? "..." : "");
        printf("- ");
        print_code(cut);
        printf(", %s\n", text_bytes((double)news[i]->size).text);
    }
}

static void print_departures(const struct findings *findings)
{
    putchar('\n');
    print_code(findings->gain.departures.module);
    printf(" has no order, and now runs functions from that of ");
    print_code(findings->place->name);
    printf(" (%s in all).\n", text_count(findings->gain.departures.count).text);
}

static void print_failure(const struct error *failure)
{
    AUTO_FREE char *text = text_format("%s\nhint: %s", failure->message, failure->hint ?: "");
    putchar('\n');
    print_block("text", failure->hint ? text : failure->message);
}

void check_print_markdown(const struct gate *gate)
{
    print_verdict(gate);
    if (gate->has_runs)
        print_gains(gate);
    else
        check_print_table(gate, FORMAT_MARKDOWN);
    EACH (findings, gate->modules) {
        if (findings->gain.news && !gain_loss_is_slight(&findings->gain))
            print_news(findings);
        if (findings->failure && findings->gain.departures.module)
            print_departures(findings);
        if (findings->failure && !(findings->has_gain && findings_need_renewal(findings)))
            print_failure(findings->failure);
    }
    if (!gate->remedy.command)
        return;
    printf("\nTo mend it, run this, %sand commit the files that change:\n\n",
           gate->remedy.links ? "" : "link again, ");
    print_block("sh", gate->remedy.command);
    if (gate->remedy.caveat)
        printf("\n%s\n", gate->remedy.caveat);
}
