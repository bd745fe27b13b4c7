#include "view/results.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/lines.h"
#include "base/files/path.h"
#include "view/page.h"

#include <string.h>

enum {
    MOST_BYTES = 256 << 20
};

// Leaving out zeros makes UTF-16 look like the rest.
static bool begins_like_json(const char *path)
{
    AUTO_CLOSE int fd = -1;
    char head[256], text[sizeof head + 1] = "";
    ssize_t size =
        path_is_file(path) && succeeded(file_open(path, &fd)) ? fd_read(fd, head, sizeof head) : 0;
    size_t length = 0;
    for (ssize_t i = 0; i < size; i++)
        if (head[i] > ' ')
            text[length++] = head[i];
    return strncmp(text, "{\"", 2) == 0;
}

static bool are_results(const json_t *root)
{
    bool is_untimed = json_is_false(json_object_get(root, "kept"));
    return json_is_array(json_object_get(root, "results")) &&
           (json_is_number(json_object_get(root, "margin")) || is_untimed);
}

bool results_are_explanation(const json_t *results)
{
    return !json_object_get(results, "results");
}

static bool is_index(const json_t *value, size_t count)
{
    return json_is_integer(value) && (uint64_t)json_integer_value(value) < count;
}

static bool is_time(const json_t *value)
{
    return json_is_number(value) && json_number_value(value) >= 0;
}

// The first key without which the page could not be drawn, or NULL.
static const char *faulty_key(const json_t *root)
{
    static const struct {
        const char *key, *name, *times[2];
    } tables[] = {
        {"phases", "phase", {"ns"}},
        {"modules", "module"},
        {"initializers", "module", {"ns"}},
        {"files", "file", {"ns"}},
        {"advice", "action"},
        {"processes", "program"},
        {"spans", "name", {"start_ns", "ns"}},
    };
    if (!json_is_string(json_object_get(root, "program")))
        return "program";
    if (!is_time(json_object_get(root, "total_ns")))
        return "total_ns";
    size_t i;
    json_t *row;
    for (size_t t = 0; t < COUNT_OF(tables); t++) {
        const json_t *rows = json_object_get(root, tables[t].key);
        bool is_sound = json_is_array(rows);
        json_array_foreach(rows, i, row)
        {
            is_sound &= json_is_string(json_object_get(row, tables[t].name));
            for (size_t k = 0; k < 2 && tables[t].times[k]; k++)
                is_sound &= is_time(json_object_get(row, tables[t].times[k]));
        }
        if (!is_sound)
            return tables[t].key;
    }
    size_t processes = json_array_size(json_object_get(root, "processes"));
    json_array_foreach(
        json_object_get(root, "spans"), i,
        row) if (!is_index(json_object_get(row, "process"), processes)) return "spans";
    return NULL;
}

static struct error *parse(const char *path, const char *text, json_t **out)
{
    json_error_t fault;
    json_auto_t *root = json_loads(text, 0, &fault);
    if (!root)
        return error_new("%s:%d: the JSON is damaged: %s", path, fault.line, fault.text);
    if (!results_are_explanation(root) && !are_results(root))
        return error_new("%s does not hold huddle's results", path);
    const char *key = results_are_explanation(root) ? faulty_key(root) : NULL;
    if (key)
        return error_new("%s: \"%s\" is not as `explain` writes it", path, key);
    *out = TAKE(root);
    return NULL;
}

struct error *results_read(const char *path, json_t **out)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!begins_like_json(path) || !succeeded(text_file_read(path, MOST_BYTES, &bytes)))
        return NULL;
    const char *text = (char *)bytes;
    if (!strstr(text, "\"results\"") && !strstr(text, "\"program\""))
        return NULL;
    struct error *err = parse(path, text, out);
    return err ? error_hint(err, "save all that `explain`, `compare`, `trial` or `optimize` prints "
                                 "with --format json")
               : NULL;
}

struct error *results_save_explanation(json_t *explanation, const char *path)
{
    struct viewer viewer = {.title = json_string_value(json_object_get(explanation, "program")),
                            .explanation = explanation,
                            .first_view = "start"};
    return page_save(&viewer, path);
}

struct error *results_save_page(json_t *results, const char *title, const char *path)
{
    return page_save(&(struct viewer){.title = title, .results = results, .first_view = "results"},
                     path);
}

struct error *results_save_with_layout(json_t *results, const struct profile *profile,
                                       const struct planned_module *plan, const struct stash *stash,
                                       const struct symbol_search *symbols, const char *path)
{
    struct viewer viewer = {.title = plan->name,
                            .profile = profile,
                            .symbols = symbols,
                            .first_view = "layout",
                            .results = results,
                            .optimized = plan,
                            .stash = stash};
    return page_save(&viewer, path);
}

// A page gets passed around, and a command may hold a secret. So may a reason that quotes one.
static void leave_out_commands(json_t *value)
{
    json_object_del(value, "command");
    if (strchr(json_string_value(json_object_get(value, "reason")) ?: "", '`'))
        json_object_set_new(value, "reason", json_string("huddle's own output says why"));
    for (size_t i = 0; i < json_array_size(value); i++)
        leave_out_commands(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        leave_out_commands(json_object_iter_value(at));
}

static struct error *answer_with(const struct viewer *viewer, const json_t *value, uint8_t **out)
{
    json_t *copy = json_deep_copy(value);
    if (viewer->is_standalone)
        leave_out_commands(copy);
    put_json(out, copy);
    return NULL;
}

static struct error *answer_results(const struct viewer *viewer, const char *query, uint8_t **out)
{
    (void)query;
    return answer_with(viewer, viewer->results, out);
}

const struct route route_results = {"results", .is_in_page = true, .answer = answer_results};

static struct error *answer_start(const struct viewer *viewer, const char *query, uint8_t **out)
{
    (void)query;
    return answer_with(viewer, viewer->explanation, out);
}

const struct route route_start = {"start", .is_in_page = true, .answer = answer_start};
