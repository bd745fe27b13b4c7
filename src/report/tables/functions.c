// A row for each function that was seen. Scripts get them by first call, and people hottest first.
#include "base/array.h"
#include "capture/profile_unit.h"
#include "report/report.h"

#include <inttypes.h>

struct row {
    uint32_t function;
    struct function_totals sums;
};

static int hottest_first(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    if (a->sums.self.weight != b->sums.self.weight)
        return COMPARE(b->sums.self.weight, a->sums.self.weight);
    if (a->sums.total.weight != b->sums.total.weight)
        return COMPARE(b->sums.total.weight, a->sums.total.weight);
    if (a->sums.calls != b->sums.calls)
        return COMPARE(b->sums.calls, a->sums.calls);
    if (a->sums.first != b->sums.first)
        return COMPARE(a->sums.first, b->sums.first);
    return COMPARE(a->function, b->function);
}

static int by_first_call(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->sums.first != b->sums.first ? COMPARE(a->sums.first, b->sums.first)
                                          : hottest_first(a, b);
}

static struct row *rows_of(const struct report_job *job)
{
    // Without first calls, as in a table of pairs, main is known only by the calls that it makes.
    AUTO_FREE bool *is_caller = must_calloc(arrlenu(job->totals->functions), sizeof *is_caller);
    EACH (call, job->profile->calls)
        is_caller[call->caller] = !job->profile->first_calls;
    struct row *rows = NULL;
    EACH (sums, job->totals->functions) {
        uint32_t function = (uint32_t)(sums - job->totals->functions);
        bool was_seen = sums->first != NOT_RANKED || sums->calls || sums->total.count ||
                        sums->uncounted || is_caller[function];
        if (was_seen && is_chosen(job, function))
            arrput(rows, ((struct row){function, *sums}));
    }
    SORT(rows, job->is_for_people ? hottest_first : by_first_call);
    return rows;
}

static struct first_call first_call_of(const struct report_job *job, const struct row *row)
{
    return row->sums.first == NOT_RANKED ? (struct first_call){0}
                                         : job->profile->first_calls[row->sums.first];
}

// A list of names has only their order.
static bool has_time(const struct report_job *job, const struct row *row)
{
    return first_call_of(job, row).time_ns || first_call_of(job, row).thread;
}

// Names are long, so people get them last.
static void fill_for_people(const struct report_job *job, const struct row *rows,
                            struct table *table)
{
    const char *unit = profile_unit(job->profile);
    const struct sampled *all = &job->totals->samples;
    // Events get a column of their own, which stands in for samples where it would repeat them.
    bool has_events = !TEXT_IS_ANY(unit, WEIGHT_NS, WEIGHT_SAMPLES);
    bool has_samples = !has_events || all->count != all->weight;
    TABLE_NUMBERS(table, "self", "total");
    if (has_events)
        TABLE_NUMBERS(table, unit);
    if (has_samples)
        TABLE_NUMBERS(table, "samples");
    TABLE_NUMBERS(table, "calls", "first", "ms", "size");
    TABLE_TEXTS(table, "uncounted", "module", "function");
    EACH (row, rows) {
        const struct function_totals *sums = &row->sums;
        bool has_first_call = sums->first != NOT_RANKED;
        table_share(table, sums->self.weight, job->totals->samples.weight);
        table_share(table, sums->total.weight, job->totals->samples.weight);
        if (has_events)
            table_count(table, sums->self.weight);
        if (has_samples)
            table_count(table, sums->self.count);
        table_count(table, sums->calls);
        table_integer_if(table, has_first_call, sums->first);
        if (has_time(job, row))
            table_text(table, "%.3f", (double)first_call_of(job, row).time_ns * 1e-6);
        else
            table_empty(table);
        const struct function *symbol = &job->profile->functions[row->function].symbol;
        table_integer_if(table, !function_is_known_by_name(symbol), symbol->size);
        table_string(table, sums->uncounted);
        table_string(table, module_label(job->profile, row->function));
        table_string(table, job->names[row->function]);
    }
}

static void fill_for_scripts(const struct report_job *job, const struct row *rows,
                             struct table *table)
{
    TABLE_TEXTS(table, "module", "function");
    TABLE_NUMBERS(table, "size", "first", "calls", "samples", "weight", "first_ns", "thread",
                  "total_samples", "total_weight");
    TABLE_TEXTS(table, "address", "source", "uncounted", "weight_unit");
    bool is_sampled = job->totals->samples.count > 0;
    EACH (row, rows) {
        const struct function *symbol = &job->profile->functions[row->function].symbol;
        const struct function_totals *sums = &row->sums;
        bool has_first_call = sums->first != NOT_RANKED;
        table_string(table, module_label(job->profile, row->function));
        table_string(table, job->names[row->function]);
        table_integer_if(table, !function_is_known_by_name(symbol), symbol->size);
        table_integer_if(table, has_first_call, sums->first);
        table_integer_if(table, sums->calls > 0, sums->calls);
        table_integer_if(table, is_sampled, sums->self.count);
        table_integer_if(table, is_sampled, sums->self.weight);
        table_integer_if(table, has_time(job, row), first_call_of(job, row).time_ns);
        table_integer_if(table, has_time(job, row), first_call_of(job, row).thread);
        table_integer_if(table, is_sampled, sums->total.count);
        table_integer_if(table, is_sampled, sums->total.weight);
        if (function_is_known_by_name(symbol))
            table_empty(table);
        else
            table_text(table, "0x%" PRIx64, symbol->start);
        table_string(table, symbol->source);
        table_string(table, sums->uncounted);
        table_string(table, is_sampled ? profile_unit(job->profile) : NULL);
    }
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    AUTO_ARRAY struct row *rows = rows_of(job);
    if (job->is_for_people)
        fill_for_people(job, rows, out);
    else
        fill_for_scripts(job, rows, out);
    return NULL;
}

static const struct compared_column compared[] = {
    {"calls", "count", 3},
    {"weight", "self", 1},
    {"total_weight", "total", 2},
    {0},
};

const struct report report_functions = {
    .name = "functions",
    .when_empty = "record a program that you built; for a system library, add --module",
    .fill = fill,
    .compared = compared,
};
