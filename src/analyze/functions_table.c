#include "analyze/functions_table.h"

#include "base/array.h"
#include "base/path.h"
#include "symbols/demangle.h"

#include <inttypes.h>

static void add_name(struct table *table, const struct function *function, bool demangled)
{
    if (!function->name_count) {
        table_text(table, "0x%" PRIx64, function->start);
        return;
    }
    AUTO_FREE char *plain = demangled ? demangle(function->names[0]) : NULL;
    table_text(table, "%s", plain ? plain : function->names[0]);
}

// Names are long, so people get them last.
static void fill_for_people(const struct profile *profile, struct table *table)
{
    table_column(table, "first", true);
    table_column(table, "ms", true);
    table_column(table, "size", true);
    table_column(table, "module", false);
    table_column(table, "function", false);
    EACH (call, profile->first_calls) {
        const struct profile_function *function = &profile->functions[call->function];
        table_integer(table, (uint64_t)(call - profile->first_calls));
        table_text(table, "%.3f", (double)call->time_ns * 1e-6);
        table_integer(table, function->symbol.size);
        table_text(table, "%s", path_name(profile->modules[function->module].path));
        add_name(table, &function->symbol, true);
    }
}

static void fill_for_scripts(const struct profile *profile, struct table *table)
{
    static const char *const numeric[] = {"size",   "first",    "calls", "samples",
                                          "weight", "first_ns", "thread"};
    table_column(table, "module", false);
    table_column(table, "function", false);
    for (size_t i = 0; i < COUNT_OF(numeric); i++)
        table_column(table, numeric[i], true);
    EACH (call, profile->first_calls) {
        const struct profile_function *function = &profile->functions[call->function];
        table_text(table, "%s", path_name(profile->modules[function->module].path));
        add_name(table, &function->symbol, false);
        table_integer(table, function->symbol.size);
        table_integer(table, (uint64_t)(call - profile->first_calls));
        table_empty(table); // first calls say nothing of calls, samples or weight
        table_empty(table);
        table_empty(table);
        table_integer(table, call->time_ns);
        table_integer(table, call->thread);
    }
}

void functions_table(const struct profile *profile, enum format format, struct table *out)
{
    if (format_is_for_people(format))
        fill_for_people(profile, out);
    else
        fill_for_scripts(profile, out);
}
