#include "link/manifest.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/lines.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/text.h"

#include <ctype.h>
#include <jansson.h>

enum {
    MANIFEST_LIMIT = 16 << 20
};

// Relative paths let a checkout move, as long as the two have more in common than the root.
static char *relative_path(const char *path, const char *folder)
{
    AUTO_FREE char *base = path_resolve(folder);
    char *relative = must_strdup("");
    while (!path_is_inside(path, base) && strrchr(base, '/') != base) {
        *strrchr(base, '/') = '\0';
        text_append(&relative, "../");
    }
    const char *rest = text_after(path, base);
    if (rest && *rest == '/') {
        text_append(&relative, "%s", rest + 1);
        return relative;
    }
    free(relative);
    return must_strdup(path);
}

static struct error *load(const char *path, json_t **root)
{
    AUTO_ARRAY uint8_t *text = NULL;
    struct error *err = text_file_read(path, MANIFEST_LIMIT, &text);
    if (!err) {
        json_error_t fault;
        *root = json_loads((char *)text, 0, &fault);
        if (!*root)
            err = error_new("%s, line %d: %s", path, fault.line, fault.text);
        else if (!json_is_object(json_object_get(*root, "modules")))
            err = error_new("%s lists no modules", path);
    }
    return error_hint(err, "delete it, or write it again with `huddle order`");
}

static enum goal goal_named(const char *name)
{
    enum goal goal = 0;
    while (goal_names[goal] && !(name && text_equal(goal_names[goal], name)))
        goal++;
    return goal;
}

struct error *manifest_read(const char *folder, struct manifest_entry **out)
{
    AUTO_FREE char *path = path_join(folder, MANIFEST_NAME);
    if (!path_exists(path))
        return NULL;
    json_auto_t *root = NULL;
    TRY(load(path, &root));
    json_t *modules = json_object_get(root, "modules");
    for (void *at = json_object_iter(modules); at; at = json_object_iter_next(modules, at)) {
        const char *module, *id, *goal = NULL;
        if (json_unpack(json_object_iter_value(at), "{s:s, s:s, s?s}", "path", &module, "build_id",
                        &id, "goal", &goal))
            continue;
        AUTO_FREE char *joined = *module == '/' ? must_strdup(module) : path_join(folder, module);
        arrput(*out,
               ((struct manifest_entry){must_strdup(json_object_iter_key(at)), path_resolve(joined),
                                        build_id_of_text(id), goal_named(goal)}));
    }
    return NULL;
}

enum goal manifest_goal(const struct manifest_entry *entries, const char *name)
{
    EACH (entry, entries)
        if (text_equal(entry->name, name))
            return entry->goal;
    return GOAL_UNKNOWN;
}

void manifest_cleanup(struct manifest_entry **entries)
{
    EACH (entry, *entries) {
        free(entry->name);
        free(entry->path);
    }
    arrfree(*entries);
}

// A system's module is never linked in place, so only its present id leads to the build's copy.
static const char *id_for(const struct manifest_entry *entry, const char *module, json_t *earlier)
{
    const char *path, *id;
    bool stands = entry->has_same_order && !path_is_system(entry->path) &&
                  json_unpack(earlier, "{s:s, s:s}", "path", &path, "build_id", &id) == 0 &&
                  text_equal(path, module);
    return stands ? id : entry->id.text;
}

static void put(struct batched_file **batch, const char *path, const json_t *root)
{
    AUTO_FREE char *text = json_dumps(root, JSON_INDENT(2) | JSON_SORT_KEYS);
    text_append(&text, "\n");
    file_batch_put(batch, path, text, strlen(text));
}

void manifest_update(const char *folder, const struct manifest_entry *entries,
                     struct batched_file **batch)
{
    AUTO_FREE char *path = path_join(folder, MANIFEST_NAME);
    json_auto_t *earlier = NULL;
    json_auto_t *root =
        succeeded(load(path, &earlier)) ? json_incref(earlier) : json_pack("{s:{}}", "modules");
    json_t *modules = json_object_get(root, "modules");
    EACH (entry, entries) {
        AUTO_FREE char *module = relative_path(entry->path, folder);
        const char *id = id_for(entry, module, json_object_get(modules, entry->name));
        // JSON cannot hold a name that is not UTF-8. Such a module is found by its file name.
        json_object_set_new(modules, entry->name,
                            json_pack("{s:s, s:s, s:s}", "path", module, "build_id", id, "goal",
                                      goal_names[entry->goal]));
    }
    put(batch, path, root);
}

// A build tool with plain options and targets, or a script with none. Secrets come in variables,
// URLs and the arguments of other programs.
static bool can_be_committed(const char *command)
{
    for (const char *at = command; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(" _./+-", *at))
            return false;
    AUTO_STRINGS char **words = shell_split(command);
    EACH (word, words)
        if (**word == '/' || (**word == '-' && strchr(*word, '/')))
            return false;
    return arrlen(words) == 1 ||
           (words && TEXT_IS_ANY(words[0], "make", "gmake", "ninja", "cmake", "meson", "cargo"));
}

struct error *manifest_note_build(const char *folder, const char *command)
{
    AUTO_FREE char *path = path_join(folder, MANIFEST_NAME);
    json_auto_t *root = NULL;
    TRY(load(path, &root));
    // The way to the folder tells later whether a command runs in the same place.
    AUTO_FREE char *absolute = path_resolve(folder);
    const char *output = path_same_file(folder, ".") ? "." : path_short(absolute);
    json_t *build = *output != '/' && can_be_committed(command)
                        ? json_pack("{s:s, s:s}", "command", command, "output", output)
                        : NULL;
    json_object_set_new(root, "build", build ?: json_null());
    CLEANUP(file_batch) struct batched_file *batch = NULL;
    put(&batch, path, root);
    return file_batch_commit(batch);
}

bool manifest_build(const char *folder, char **command)
{
    AUTO_FREE char *path = path_join(folder, MANIFEST_NAME);
    json_auto_t *root = NULL;
    json_t *build = succeeded(load(path, &root)) ? json_object_get(root, "build") : NULL;
    const char *noted, *output;
    bool serves = json_unpack(build, "{s:s, s:s}", "command", &noted, "output", &output) == 0 &&
                  path_same_file(output, folder) && can_be_committed(noted);
    *command = serves ? must_strdup(noted) : NULL;
    return build != NULL;
}
