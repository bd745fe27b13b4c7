// A row for each pair of caller and callee, the heaviest first.
#include "base/array.h"
#include "report/report.h"

static const char *kind_of(const struct pair_totals *pair)
{
    if (!pair->calls)
        return "sampled";
    if (pair->indirect_calls)
        return pair->tail_calls ? "indirect, tail" : "indirect";
    return pair->tail_calls ? "tail" : NULL;
}

static void fill_for_scripts(const struct report_job *job, struct table *table)
{
    TABLE_TEXTS(table, "caller", "callee");
    TABLE_NUMBERS(table, "count");
    TABLE_TEXTS(table, "unit", "caller_module", "callee_module");
    TABLE_NUMBERS(table, "indirect", "tail", "samples");
    EACH (pair, job->totals->pairs) {
        if (!is_chosen(job, pair->caller) && !is_chosen(job, pair->callee))
            continue;
        table_string(table, job->names[pair->caller]);
        table_string(table, job->names[pair->callee]);
        table_integer(table, pair_count(pair));
        table_string(table, pair->calls ? "calls" : "samples");
        table_string(table, module_label(job->profile, pair->caller));
        table_string(table, module_label(job->profile, pair->callee));
        table_integer_if(table, pair->calls > 0, pair->indirect_calls);
        table_integer_if(table, pair->calls > 0, pair->tail_calls);
        table_integer_if(table, job->totals->samples.count > 0, pair->total.count);
    }
}

// Names can be as long as a line, so the two share a column.
static void fill_for_people(const struct report_job *job, struct table *table)
{
    TABLE_NUMBERS(table, "count", "share");
    TABLE_TEXTS(table, "kind", "caller -> callee");
    EACH (pair, job->totals->pairs) {
        table_count(table, pair_count(pair));
        table_share(table, pair_weight(pair),
                    pair->calls ? job->totals->calls : job->totals->samples.weight);
        table_string(table, kind_of(pair));
        table_text(table, "%s -> %s", job->names[pair->caller], job->names[pair->callee]);
    }
}

static void add_neighbours(const struct report_job *job, uint32_t function, bool callers,
                           struct table *table)
{
    uint64_t calls = 0, samples = job->totals->functions[function].total.weight;
    EACH (pair, job->totals->pairs)
        count_add(&calls, (callers ? pair->callee : pair->caller) == function ? pair->calls : 0);
    EACH (pair, job->totals->pairs) {
        if ((callers ? pair->callee : pair->caller) != function)
            continue;
        uint32_t other = callers ? pair->caller : pair->callee;
        table_string(table, callers ? "  caller" : "  callee");
        table_count(table, pair_count(pair));
        table_share(table, pair_weight(pair), pair->calls ? calls : samples);
        table_string(table, kind_of(pair));
        table_string(table, module_label(job->profile, other));
        table_string(table, job->names[other]);
    }
}

// Each chosen function between its callers and its callees.
static void fill_neighbourhoods(const struct report_job *job, struct table *table)
{
    TABLE_TEXTS(table, "role");
    TABLE_NUMBERS(table, "count", "share");
    TABLE_TEXTS(table, "kind", "module", "function");
    EACH (sums, job->totals->functions) {
        uint32_t function = (uint32_t)(sums - job->totals->functions);
        if (!job->chosen[function] || !job->totals->pairs)
            continue;
        for (size_t i = table->cells ? arrlenu(table->columns) : 0; i > 0; i--)
            table_empty(table);
        add_neighbours(job, function, true, table);
        table_string(table, "function");
        table_count(table, sums->calls ? sums->calls : sums->total.count);
        table_empty(table);
        table_string(table, !sums->calls && sums->total.count ? "sampled" : sums->uncounted);
        table_string(table, module_label(job->profile, function));
        table_string(table, job->names[function]);
        add_neighbours(job, function, false, table);
    }
}

static struct error *fill(const struct report_job *job, struct table *out)
{
    if (!job->is_for_people)
        fill_for_scripts(job, out);
    else if (job->chosen)
        fill_neighbourhoods(job, out);
    else
        fill_for_people(job, out);
    return NULL;
}

const struct report report_calls = {
    .name = "calls",
    .when_empty = "record with --mode calls or --mode samples",
    .fill = fill,
};
