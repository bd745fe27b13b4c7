#include "cli/print/check_table.h"

#include <math.h>

struct figure {
    const char *name;
    uint64_t value;
};

static void add_figures(struct table *table, bool is_first_row, bool are_known,
                        const struct figure *figures)
{
    for (; figures->name; figures++) {
        if (is_first_row)
            table_column(table, figures->name, true);
        table_integer_if(table, are_known, figures->value);
    }
}

static void add_places(struct table *table, bool is_first_row, const struct findings *findings)
{
    const struct check_totals *totals = &findings->check.totals;
    add_figures(table, is_first_row, findings->has_names,
                (struct figure[]){{"names", totals->names},
                                  {"stale", totals->stale},
                                  {"functions", totals->functions},
                                  {"placed", totals->placed},
                                  {"bytes", totals->bytes},
                                  {"placed_bytes", totals->placed_bytes},
                                  {"pages", totals->now.pages},
                                  {"windows", totals->now.windows},
                                  {0}});
}

static void add_gain(struct table *table, bool is_first_row, const struct findings *findings)
{
    const struct gain *gain = &findings->gain;
    struct mapped total = gain_total(gain);
    add_figures(table, is_first_row, findings->has_gain,
                (struct figure[]){{"ran", gain->ran_count},
                                  {"unlisted", arrlenu(gain->news)},
                                  {"ran_pages", gain->now.pages},
                                  {"fresh_pages", gain->fresh.pages},
                                  {"ran_windows", gain->now.windows},
                                  {"fresh_windows", gain->fresh.windows},
                                  {"mapped_bytes", (uint64_t)total.now},
                                  {"fresh_bytes", (uint64_t)total.fresh},
                                  {"unordered_bytes", (uint64_t)total.unordered},
                                  {0}});
    if (is_first_row)
        TABLE_NUMBERS(table, "lost_percent");
    table_number(table, findings->has_gain ? round(gain_lost_percent(gain) * 10) / 10 : NAN);
}

void check_print_table(const struct gate *gate, enum format format)
{
    CLEANUP(table) struct table table = {0};
    EACH (findings, gate->modules) {
        bool is_first_row = findings == gate->modules;
        add_places(&table, is_first_row, findings);
        if (gate->has_runs)
            add_gain(&table, is_first_row, findings);
        if (gate->pairs.is_one_pair && !gate->has_runs)
            continue;
        if (is_first_row)
            TABLE_TEXTS(&table, "module", "binary", "verdict");
        table_string(&table, findings->place->name);
        table_string(&table, findings->binary ? findings->binary->path : NULL);
        table_string(&table, verdict_names[findings->verdict]);
    }
    table_print(&table, format, stdout);
}
