#include "link/targets.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/manifest.h"
#include "link/order_file.h"
#include "stash/project_lock.h"
#include "symbols/image.h"
#include "symbols/load.h"

#include <dirent.h>

struct module_file {
    char *path;
    struct build_id id;
};

static void note_if_module(const char *path, const struct stat *info, void *context)
{
    struct module_file **files = context;
    if (!(info->st_mode & S_IXUSR) && !path_is_library(path) && !text_ends_with(path, ".debug"))
        return;
    struct build_id id = build_id_of_file(path);
    if (id.text[0])
        arrput(*files, ((struct module_file){must_strdup(path), id}));
}

static void module_files_cleanup(struct module_file **files)
{
    EACH (file, *files)
        free(file->path);
    arrfree(*files);
}

static struct module_file *module_files_near(const struct link_target *targets, const char *here)
{
    AUTO_STRINGS char **roots = NULL;
    strings_add_once(&roots, here);
    EACH (target, targets) {
        AUTO_FREE char *folder = path_folder(target->path);
        if (*target->path && !path_is_inside(folder, here) && !path_is_system(target->path))
            strings_add_once(&roots, folder);
    }
    struct module_file *files = NULL;
    EACH (root, roots)
        if (!text_equal(*root, "/"))
            folder_walk(*root, note_if_module, &files);
    return files;
}

static void add_copies(struct link_target *target, const struct build_id *id,
                       const struct module_file *files)
{
    EACH (file, files)
        if (build_id_equal(&file->id, id))
            strings_add_once(&target->files, file->path);
}

// A build that makes libfoo.so.1.1 leaves libfoo.so.1.0 where it was.
static bool is_later_version(const char *path, const char *recorded)
{
    const char *version = strstr(path_name(recorded), ".so.");
    return version && !strncmp(path, recorded, (size_t)(version - recorded) + strlen(".so.")) &&
           strverscmp(path, recorded) > 0;
}

static void find_files(struct link_target *target, const struct module_file *files,
                       const char *here)
{
    bool is_known = path_is_file(target->path) && !path_is_system(target->path);
    if (is_known) {
        target->id = build_id_of_file(target->path); // it may have been built again since
        strings_add_once(&target->files, target->path);
    }
    add_copies(target, &target->id, files);
    bool is_at_hand = is_known && path_is_inside(target->path, here);
    EACH (file, files) {
        if (!module_name_fits(target->name, file->path) ||
            (is_at_hand && !is_later_version(file->path, target->path)))
            continue;
        add_copies(target, &file->id, files);
        if (!target->id.text[0])
            target->id = file->id;
    }
}

// In a copy of a project, the orders still name the first one's module. That is no reason to wait.
static void drop_files_of_other_runs(struct link_target *target, const char *here)
{
    bool has_own = false;
    EACH (file, target->files)
        has_own |= path_is_inside(*file, here);
    for (size_t i = arrlenu(target->files); has_own && i-- > 0;) {
        if (!path_is_inside(target->files[i], here) && project_module_is_taken(target->files[i])) {
            free(target->files[i]);
            arrdel(target->files, i);
        }
    }
}

static int is_order_file(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ORDER_FILE_SUFFIX);
}

static struct link_target target_for(const char *folder, const char *name,
                                     const struct manifest_entry *manifest)
{
    AUTO_FREE char *file_name = text_format("%s" ORDER_FILE_SUFFIX, name);
    AUTO_FREE char *order_path = path_join(folder, file_name);
    struct link_target target = {
        .name = must_strdup(name),
        .order_path = path_resolve(order_path),
    };
    const char *path = "";
    EACH (entry, manifest) {
        if (text_equal(entry->name, target.name)) {
            path = entry->path;
            target.id = entry->id;
        }
    }
    target.path = must_strdup(path);
    return target;
}

struct error *order_names_in(const char *folder, char ***out)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_order_file, alphasort);
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        arrput(*out, must_strndup(file, strlen(file) - strlen(ORDER_FILE_SUFFIX)));
        free(entries[i]);
    }
    if (count > 0)
        return NULL;
    return count < 0 ? error_errno("cannot read the folder %s", folder)
                     : error_new("no *" ORDER_FILE_SUFFIX " file in %s",
                                 text_equal(folder, ".") ? "this folder" : folder);
}

static struct error *list_targets(const char *folder, struct link_target **out)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    TRY(manifest_read(folder, &manifest));
    AUTO_STRINGS char **names = NULL;
    TRY(error_hint(order_names_in(folder, &names),
                   "point --orders at the folder that `huddle order` wrote to"));
    EACH (name, names)
        arrput(*out, target_for(folder, *name, manifest));
    return NULL;
}

static struct error *need_elf(const struct link_target *target)
{
    CLEANUP(image) struct image image = {0};
    bool is_other = succeeded(image_open(target->path, &image)) && image.format != &image_elf;
    if (!is_other && !build_id_is_windows(&target->id))
        return NULL;
    return error_hint(error_new("%s is not an ELF file, and `relink` steps into ELF linkers only",
                                path_short(target->path)),
                      "put the flag that `huddle order` printed in your build");
}

static void find_all_files(struct link_target *targets)
{
    AUTO_FREE char *here = path_resolve(".");
    CLEANUP(module_files) struct module_file *files = module_files_near(targets, here);
    EACH (target, targets) {
        find_files(target, files, here);
        drop_files_of_other_runs(target, here);
    }
}

struct error *targets_find(const char *orders_folder, struct link_target **out)
{
    TRY(list_targets(orders_folder, out));
    EACH (target, *out) {
        TRY(need_elf(target));
        CLEANUP(order_file) struct order_file order = {0};
        TRY(order_file_read(path_short(target->order_path), &order));
        struct error *err = techniques_read(target->order_path, &target->techniques);
        if (err)
            target->techniques = ONLY_FUNCTIONS;
        warn_of(err);
    }
    find_all_files(*out);
    return NULL;
}

struct link_target *targets_without_orders(char *const *paths)
{
    struct link_target *targets = NULL;
    EACH (path, paths)
        arrput(targets,
               ((struct link_target){module_stem(*path), must_strdup(""), must_strdup(*path)}));
    find_all_files(targets);
    return targets;
}
