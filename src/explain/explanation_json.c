#include "explain/explanation_json.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/json.h"

#include <math.h>

static json_int_t whole(double ns)
{
    return llround(ns);
}

static json_t *phases_json(const struct explanation *all)
{
    json_t *rows = json_array();
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
        const struct phase_figures *figures = &all->phases[phase];
        json_array_append_new(
            rows, json_pack("{ss sI sI sI sI}", "phase", phase_names[phase], "ns",
                            whole(figures->ns), "user_ns", whole(figures->user_ns), "kernel_ns",
                            whole(figures->kernel_ns), "wait_ns", whole(figures->wait_ns)));
    }
    return rows;
}

static json_t *module_json(const struct module_figures *figures)
{
    const struct start_module *module = figures->module;
    const struct {
        const char *name;
        double value;
    } numbers[] = {
        {"loads", (double)module->loads},
        {"failed_opens", (double)figures->failed_opens},
        {"search_ns", figures->search_ns},
        {"load_ns", figures->load_ns},
        {"relocations", (double)figures->relocations},
        {"packed_relocations", (double)(module->relocations.packed * module->loads)},
        {"lookups", (double)figures->lookups},
        {"lazy_lookups", (double)module->lazy_lookups},
        {"relocate_ns", figures->relocate_ns},
        {"initializers", (double)figures->initializers},
        {"initialize_ns", figures->initialize_ns},
        {"faults", (double)figures->faults},
        {"resident_bytes", (double)module->residency.bytes},
        {"read_bytes", (double)figures->read_bytes},
    };
    json_t *row = json_pack("{so so sb ss sb}", "module", json_text(module->name), "path",
                            json_text(module->path), "used", module->use != USE_NONE, "use",
                            use_names[module->use], "dlopened", !module->is_needed);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        json_object_set_new(row, numbers[i].name, json_integer(whole(numbers[i].value)));
    return row;
}

static json_t *initializer_json(const struct cost *cost)
{
    return json_pack("{so so sI}", "module", json_text(cost->module->name), "function",
                     json_text(cost->name), "ns", whole(cost->ns));
}

static json_t *file_json(const struct cost *cost)
{
    return json_pack("{so sI sI}", "file", json_text(cost->name), "ns", whole(cost->ns), "bytes",
                     (json_int_t)cost->bytes);
}

static json_t *advice_json(const struct advice *advice)
{
    enum technique_id id = advice->technique;
    return json_pack("{so ss? sI sI}", "action", json_text(advice->action), "technique",
                     id < TECHNIQUE_COUNT ? link_techniques[id]->name : NULL, "most_ns",
                     whole(advice->most_ns), "most_bytes", (json_int_t)advice->most_bytes);
}

static json_t *process_json(const struct image *image)
{
    return json_pack("{so so}", "program", json_text(image->script ?: path_name(image->path)),
                     "parent", image->parent < 0 ? json_null() : json_integer(image->parent));
}

// NULL for one that the waterfall does not show.
static json_t *span_json(const struct span *span)
{
    static const char *const kinds[] = {"phase",    "search",     "load",
                                        "relocate", "initialize", "read"};
    if (span->kind >= COUNT_OF(kinds) || whole(span->ns) <= 0)
        return NULL;
    const char *name = span->module ? span->module->name : span->name ?: phase_names[span->phase];
    json_t *row = json_pack("{sI ss so sI sI}", "process", (json_int_t)span->image, "kind",
                            kinds[span->kind], "name", json_text(name), "start_ns",
                            whole(span->start_ns), "ns", whole(span->ns));
    if (span->kind == SPAN_INITIALIZE) {
        AUTO_FREE char *function = catalog_function_name(span->module, span->function);
        json_object_set_new(row, "function", json_text(function));
    }
    return row;
}

#define ROWS(array, row_json)                              \
    ({                                                     \
        json_t *rows_ = json_array();                      \
        EACH (item_, array)                                \
            json_array_append_new(rows_, row_json(item_)); \
        rows_;                                             \
    })

json_t *explanation_json(const struct explanation *all)
{
    const struct run_rules *rules = all->request->rules;
    // clang-format off
    return json_pack(
        "{so so sb ss sI sI sI sI so so so so so so so so}",
        "program", json_text(all->name),
        "command", json_text(all->request->command),
        "cold", all->was_cold,
        "end", rules->record_options.until ? "until" : rules->ready.text ? "ready" : "exit",
        "runs", (json_int_t)all->runs,
        "total_ns", whole(all->total_ns),
        "peak_rss_bytes", (json_int_t)all->peak_rss,
        "faults", (json_int_t)all->faults,
        "summary", json_text(all->summary),
        "phases", phases_json(all),
        "modules", ROWS(all->modules, module_json),
        "initializers", ROWS(all->initializers, initializer_json),
        "files", ROWS(all->files, file_json),
        "advice", ROWS(all->advice, advice_json),
        "processes", ROWS(all->waterfall.images, process_json),
        "spans", ROWS(all->waterfall.spans, span_json));
    // clang-format on
}
