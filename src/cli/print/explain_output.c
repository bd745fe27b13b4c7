#include "cli/print/explain_output.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "cli/print/judge_output.h"

enum {
    LINE_WIDTH = 100,
    LONGEST_NAME = 60,
};
static const double least_shown_ns = 1000;

static void add_ns(struct table *table, double ns)
{
    table_string(table, ns >= least_shown_ns ? text_ns(ns).text : NULL);
}

static void add_bytes(struct table *table, uint64_t bytes)
{
    table_string(table, bytes ? text_bytes((double)bytes).text : NULL);
}

// Of a path, the end says the most.
static void add_name(struct table *table, const char *name)
{
    size_t length = strlen(name);
    bool is_cut = length > LONGEST_NAME, keeps_end = is_cut && strchr(name, '/');
    AUTO_FREE char *part =
        must_strndup(keeps_end ? name + length - LONGEST_NAME : name, LONGEST_NAME);
    AUTO_FREE char *text = text_valid_utf8(part);
    table_text(table, "%s%s%s", keeps_end ? "..." : "", text, is_cut && !keeps_end ? "..." : "");
}

static void print_table(struct table *table, enum format format)
{
    if (table->cells) {
        print_gap(format);
        table_print(table, format, stdout);
        if (format == FORMAT_MARKDOWN)
            putchar('\n');
    }
}

static void print_headline(const struct explanation *all, enum format format)
{
    const struct run_rules *rules = all->request->rules;
    size_t idle = 0, processes = 0;
    EACH (figures, all->modules)
        idle += figures->module->use < USE_DATA;
    EACH (image, all->waterfall.images)
        processes += !image->is_root;
    AUTO_FREE char *line = text_format("%s: %s to %s, %s peak RSS, %zu module%s", all->name,
                                       text_ns(all->total_ns).text,
                                       rules->record_options.until
                                           ?: rules->ready.text ? "ready"
                                                                : "exit",
                                       text_bytes((double)all->peak_rss).text,
                                       arrlenu(all->modules), plural(arrlenu(all->modules)));
    if (idle)
        text_append(&line, " (%zu not called)", idle);
    if (processes)
        text_append(&line, ", %zu other program%s", processes, plural(processes));
    print_line(format, "%s. Medians of %zu %s runs.", line, all->runs,
               all->was_cold ? "cold" : "warm");
}

static void print_phases(const struct explanation *all, enum format format)
{
    double sum = explanation_phases_ns(all);
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "Phase");
    TABLE_NUMBERS(&table, "Time", "Share", "User", "Kernel", "Waiting");
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_figures *figures = &all->phases[phase];
        if (figures->ns <= 0)
            continue;
        table_string(&table, phase_names[phase]);
        add_ns(&table, figures->ns);
        table_text(&table, "%.0f%%", 100 * figures->ns / sum);
        add_ns(&table, figures->user_ns);
        add_ns(&table, figures->kernel_ns);
        add_ns(&table, figures->wait_ns);
    }
    print_table(&table, format);
}

static void add_module(struct table *table, const struct module_figures *figures,
                       uint64_t resident_bytes, bool is_cold)
{
    add_ns(table, figures->search_ns);
    add_ns(table, figures->load_ns);
    add_ns(table, figures->relocate_ns);
    add_ns(table, figures->initialize_ns);
    table_count(table, figures->relocations);
    table_count(table, figures->lookups);
    table_count(table, figures->faults);
    add_bytes(table, resident_bytes);
    if (is_cold)
        add_bytes(table, figures->read_bytes);
}

static void add_other_modules(struct table *table, const struct explanation *all, size_t first)
{
    struct module_figures sum = {0};
    uint64_t resident_bytes = 0;
    size_t count = arrlenu(all->modules) - first, used = 0;
    for (const struct module_figures *each = all->modules + first; each <= &arrlast(all->modules);
         each++) {
        sum.search_ns += each->search_ns;
        sum.load_ns += each->load_ns;
        sum.relocate_ns += each->relocate_ns;
        sum.initialize_ns += each->initialize_ns;
        sum.relocations += each->relocations;
        sum.lookups += each->lookups;
        sum.faults += each->faults;
        sum.read_bytes += each->read_bytes;
        resident_bytes += each->module->residency.bytes;
        used += each->module->use >= USE_DATA;
    }
    table_text(table, "%zu more", count);
    add_module(table, &sum, resident_bytes, all->request->is_cold);
    table_text(table, "%zu of them", used);
}

static void print_modules(const struct explanation *all, enum format format, size_t top)
{
    static const char *const uses[] = {"no", "only set up", "its data", "yes"};
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, "Module");
    TABLE_NUMBERS(&table, "Search", "Load", "Relocate", "Construct", "Relocs", "Look-ups", "Faults",
                  "Resident", all->request->is_cold ? "Read" : NULL);
    TABLE_TEXTS(&table, "Used");
    size_t shown = arrlenu(all->modules) <= top + 1 ? arrlenu(all->modules) : top;
    for (size_t i = 0; i < shown; i++) {
        const struct module_figures *figures = &all->modules[i];
        add_name(&table, figures->module->name);
        add_module(&table, figures, figures->module->residency.bytes, all->request->is_cold);
        table_string(&table, uses[figures->module->use]);
    }
    if (shown < arrlenu(all->modules))
        add_other_modules(&table, all, shown);
    print_table(&table, format);
}

static void print_costs(const struct cost *costs, bool are_files, enum format format, size_t top)
{
    CLEANUP(table) struct table table = {0};
    TABLE_TEXTS(&table, are_files ? "File" : "Constructor", are_files ? NULL : "Module");
    TABLE_NUMBERS(&table, "Time", are_files ? "Read" : NULL);
    for (size_t i = 0; i < MIN(arrlenu(costs), top); i++) {
        add_name(&table, are_files ? path_short(costs[i].name) : costs[i].name);
        if (!are_files)
            add_name(&table, costs[i].module->name);
        add_ns(&table, costs[i].ns);
        if (are_files)
            add_bytes(&table, costs[i].bytes);
    }
    print_table(&table, format);
}

// Goes on in further rows, as a table of text has no other way to.
static void add_wrapped(struct table *table, const char *text, size_t width)
{
    for (;;) {
        size_t length = strlen(text);
        const char *space = length > width ? memrchr(text, ' ', width + 1) : NULL;
        table_text(table, "%.*s", (int)(space ? (size_t)(space - text) : length), text);
        if (!space)
            return;
        text = space + 1;
        for (size_t i = 1; i < arrlenu(table->columns); i++)
            table_empty(table);
    }
}

static void print_advice(const struct explanation *all, enum format format, size_t top)
{
    CLEANUP(table) struct table table = {0};
    TABLE_NUMBERS(&table, "At most", "Memory");
    TABLE_TEXTS(&table, "Advice");
    for (size_t i = 0; i < MIN(arrlenu(all->advice), top); i++) {
        const struct advice *advice = &all->advice[i];
        add_ns(&table, advice->most_ns);
        add_bytes(&table, advice->most_bytes);
        AUTO_FREE char *text = text_format("%s.", advice->action);
        if (advice->technique < TECHNIQUE_COUNT)
            text_append(&text, " Technique: %s.", link_techniques[advice->technique]->name);
        add_wrapped(&table, text, format == FORMAT_TEXT ? LINE_WIDTH - 20 : SIZE_MAX);
    }
    print_table(&table, format);
    print_gap(format);
    print_line(format, "%s", all->summary);
}

void explain_print(const struct explanation *explanation, enum format format, size_t top)
{
    print_headline(explanation, format);
    print_phases(explanation, format);
    print_modules(explanation, format, top ?: 6);
    print_costs(explanation->initializers, false, format, top ?: 3);
    print_costs(explanation->files, true, format, top ?: 3);
    print_advice(explanation, format, top ?: 5);
}

void explain_print_table(const json_t *rows, const char *columns, enum format format)
{
    CLEANUP(table) struct table table = {0};
    AUTO_STRINGS char **keys = shell_split(columns);
    EACH (key, keys)
        table_column(&table, *key, json_is_integer(json_object_get(json_array_get(rows, 0), *key)));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        EACH (key, keys) {
            const json_t *value = json_object_get(json_array_get(rows, i), *key);
            if (json_is_integer(value))
                table_signed(&table, json_integer_value(value));
            else if (json_is_boolean(value))
                table_string(&table, json_is_true(value) ? "true" : "false");
            else
                table_string(&table, json_string_value(value));
        }
    }
    table_print(&table, format, stdout);
}
