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

struct error *results_read(const char *path, json_t **out)
{
    AUTO_ARRAY uint8_t *text = NULL;
    if (!begins_like_json(path) || !succeeded(text_file_read(path, MOST_BYTES, &text)) ||
        !strstr((char *)text, "\"results\""))
        return NULL;
    json_error_t fault;
    json_auto_t *root = json_loads((char *)text, 0, &fault);
    const char *hint = "save all that `compare`, `trial` or `optimize` prints with --format json";
    if (!root)
        return error_hint(error_new("%s:%d: the JSON is damaged: %s", path, fault.line, fault.text),
                          "%s", hint);
    bool is_untimed = json_is_false(json_object_get(root, "kept"));
    if (!json_is_array(json_object_get(root, "results")) ||
        !(json_is_number(json_object_get(root, "margin")) || is_untimed))
        return error_hint(error_new("%s does not hold huddle's results", path), "%s", hint);
    *out = TAKE(root);
    return NULL;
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

static struct error *answer_results(const struct viewer *viewer, const char *query, uint8_t **out)
{
    (void)query;
    json_t *results = json_deep_copy(viewer->results);
    if (viewer->is_standalone)
        leave_out_commands(results);
    put_json(out, results);
    return NULL;
}

const struct route route_results = {"results", .is_in_page = true, .answer = answer_results};
