#include "gate/pairs.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/manifest.h"
#include "link/order_file.h"
#include "symbols/load.h"

#include <dirent.h>
#include <string.h>
#include <strings.h>

static void add_order(struct pairs *pairs, const char *path, const struct manifest_entry *manifest)
{
    struct order_place order = {must_strdup(path), order_file_sibling(path_name(path), "")};
    EACH (entry, manifest) {
        if (order.module_path || !text_equal(entry->name, order.name))
            continue;
        order.module_path = must_strdup(entry->path);
        order.id = entry->id;
    }
    arrput(pairs->orders, order);
}

static int is_order_file(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ORDER_FILE_SUFFIX);
}

static struct error *add_folder_of_orders(struct pairs *pairs, const char *folder)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    TRY(manifest_read(folder, &manifest));
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_order_file, alphasort);
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(folder, entries[i]->d_name);
        add_order(pairs, text_after(path, "./") ?: path, manifest);
        free(entries[i]);
    }
    if (count > 0)
        return NULL;
    return error_hint(count < 0 ? error_errno("cannot read the folder %s", folder)
                                : error_new("no *" ORDER_FILE_SUFFIX " file in %s", folder),
                      "name the folder that `huddle order` wrote to first, and then the build");
}

// One order and one binary need no manifest, so a damaged one does not stand in their way.
static void add_order_file(struct pairs *pairs, const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    error_free(manifest_read(folder, &manifest));
    add_order(pairs, path, manifest);
}

static bool has_module_extension(const char *path)
{
    const char *extension = strrchr(path_name(path), '.') ?: "";
    return path_is_library(path) || !strcasecmp(extension, ".exe") ||
           !strcasecmp(extension, ".dll") || !strcasecmp(extension, ".dylib");
}

// As opposed to app.old or app.debug.
static bool is_named_as_built(const struct order_place *order, const char *path)
{
    return text_equal(path_name(path), order->name) || has_module_extension(path) ||
           (order->module_path && text_equal(path_name(path), path_name(order->module_path)));
}

static bool name_fits(const struct order_place *order, const char *path)
{
    AUTO_FREE char *absolute = path_resolve(path);
    return module_name_fits(order->name, path) || module_name_fits(order->name, absolute) ||
           (order->module_path && text_equal(path_name(path), path_name(order->module_path)));
}

// An artifact of a CI job may have lost its mode.
static void note_if_module(const char *path, const struct stat *info, void *context)
{
    struct pairs *pairs = context;
    bool is_likely = info->st_mode & S_IXUSR || text_ends_with(path, ".debug");
    EACH (order, pairs->orders)
        is_likely |= is_named_as_built(order, path);
    if (is_likely && build_id_of_file(path).text[0])
        arrput(pairs->files, must_strdup(text_after(path, "./") ?: path));
}

static struct error *add_place(struct pairs *pairs, const char *path)
{
    strings_add_once(&pairs->places, path);
    struct stat info;
    if (!pairs->is_one_pair && stat(path, &info) != 0)
        return error_hint(error_errno("cannot read %s", path),
                          "name the binaries, or the folder that they are built in");
    if (!pairs->is_one_pair && S_ISDIR(info.st_mode))
        folder_walk(path, note_if_module, pairs);
    else
        strings_add_once(&pairs->files, path);
    return NULL;
}

// Apple's bundles are folders that stand for one binary.
static bool is_folder_of_binaries(const char *path)
{
    return path_is_folder(path) && !build_id_of_file(path).text[0];
}

static bool is_further_order(char *const *operands, size_t index)
{
    return text_ends_with(operands[index], ORDER_FILE_SUFFIX) &&
           !path_same_file(operands[index], operands[0]);
}

struct error *pairs_read(char *const *operands, struct pairs *out)
{
    size_t next = 1, count = arrlenu(operands);
    bool is_folder = path_is_folder(operands[0]);
    if (is_folder)
        TRY(add_folder_of_orders(out, operands[0]));
    else
        add_order_file(out, operands[0]);
    for (; next < count && is_further_order(operands, next); next++)
        add_order_file(out, operands[next]);
    out->is_one_pair = count == 2 && next == 1 && !is_folder && !is_folder_of_binaries(operands[1]);
    if (next == count)
        return add_place(out, ".");
    for (; next < count; next++)
        TRY(add_place(out, operands[next]));
    return NULL;
}

void pairs_cleanup(struct pairs *pairs)
{
    EACH (order, pairs->orders) {
        free(order->path);
        free(order->name);
        free(order->module_path);
    }
    arrfree(pairs->orders);
    strings_cleanup(&pairs->places);
    strings_cleanup(&pairs->files);
}

static bool has_run(const struct profile *runs, const struct build_id *id)
{
    EACH (module, runs->modules)
        if (build_id_equal(&module->id, id))
            return true;
    return false;
}

// How many folders the two paths end in alike, their files aside.
static int folders_in_common(const char *path, const char *other)
{
    AUTO_FREE char *absolute = path_resolve(path);
    const char *a = path_name(absolute), *b = path_name(other);
    int count = 0;
    while (a > absolute && b > other && *--a == *--b)
        count += *a == '/';
    return count;
}

static int merit_of(const struct order_place *order, const char *path, const struct build_id *id,
                    const struct profile *runs)
{
    enum {
        AS_BUILT = PATH_MAX,
        RAN = 2 * PATH_MAX
    };
    return (has_run(runs, id) ? RAN : 0) + (is_named_as_built(order, path) ? AS_BUILT : 0) +
           (order->module_path ? folders_in_common(path, order->module_path) : 0);
}

struct error *pairs_find_binary(const struct pairs *pairs, const struct order_place *order,
                                const struct profile *runs, const char **out)
{
    if (pairs->is_one_pair) {
        *out = pairs->files[0];
        return NULL;
    }
    AUTO_ARRAY char **best = NULL; // each of another build
    struct build_id best_id = {0};
    int most = 0;
    EACH (path, pairs->files) {
        if (!name_fits(order, *path))
            continue;
        struct build_id id = build_id_of_file(*path);
        int merit = merit_of(order, *path, &id, runs);
        if (!best || merit > most) {
            ARRAY_CLEAR(best);
            best_id = id;
            most = merit;
        }
        if (merit == most && (!arrlen(best) || !build_id_equal(&id, &best_id)))
            arrput(best, *path);
    }
    if (arrlen(best) == 1) {
        *out = best[0];
        return NULL;
    }
    AUTO_FREE char *list = text_list(best ?: pairs->places, 5);
    if (best)
        return error_hint(error_new("%s fits several builds: %s", order->path, list),
                          "name the binary that you mean, or only its folder");
    return error_hint(
        error_new("%s has no binary: none is called %s in %s", order->path, order->name,
                  text_equal(list, ".") ? "this folder" : list),
        "build it, or name it too; if the module is gone, delete its %s.linkorder.* files",
        order->name);
}
