#include "plan/names.h"

#include "base/files/path.h"
#include "base/text.h"
#include "capture/merge/module_identity.h"
#include "link/manifest.h"
#include "link/order_file.h"

static bool is_of_other_program(const struct plan_inputs *inputs,
                                const struct manifest_entry *entry,
                                const struct planned_module *planned)
{
    AUTO_FREE char *path = plan_file_path(inputs->folder, entry->name, &linker_lld);
    CLEANUP(order_file) struct order_file order = {0};
    AUTO_ARRAY const char **ran = kinship_names_in(inputs->profile, planned->module);
    return succeeded(order_file_read(path, &order)) &&
           kinship_is_ruled_out(&(struct kin){entry->path, order.names},
                                &(struct kin){planned->path, ran});
}

// Adds those of the manifest's that only share a file name with a planned module.
static void add_other_programs(const struct plan_inputs *inputs, const struct planned_module *plan,
                               const struct manifest_entry *manifest, char ***paths)
{
    AUTO_MAP struct name_map *known = NULL;
    AUTO_MAP struct name_map *file_names = NULL;
    EACH (path, *paths)
        name_map_add(&known, *path);
    EACH (planned, plan)
        name_map_add(&file_names, path_name(planned->path));
    EACH (entry, manifest) {
        const char *file_name = path_name(entry->path);
        if (shgeti(file_names, file_name) < 0 || shgeti(known, entry->path) >= 0)
            continue;
        EACH (planned, plan)
            if (text_equal(file_name, path_name(planned->path)) &&
                !text_equal(entry->path, planned->path) &&
                is_of_other_program(inputs, entry, planned) && name_map_add(&known, entry->path))
                arrput(*paths, entry->path);
    }
}

void plan_name_files(const struct plan_inputs *inputs, struct planned_module *plan)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    if (inputs->folder)
        error_free(manifest_read(inputs->folder, &manifest));
    AUTO_ARRAY char **paths = NULL;
    EACH (planned, plan)
        arrput(paths, (char *)inputs->profile->modules[planned->module].path);
    add_other_programs(inputs, plan, manifest, &paths);

    AUTO_STRINGS char **names = module_names(paths);
    AUTO_MAP struct name_map *taken = NULL;
    AUTO_MAP struct name_map *earlier = NULL; // by path: an entry whose name is still free
    EACH (name, names)
        name_map_add(&taken, *name);
    EACH (entry, manifest)
        if (shgeti(taken, entry->name) < 0)
            shput(earlier, entry->path, (size_t)(entry - manifest));
    for (size_t i = 0; i < arrlenu(plan); i++) {
        ptrdiff_t at = shgeti(earlier, plan[i].path);
        plan[i].name = must_strdup(at < 0 ? names[i] : manifest[earlier[at].value].name);
    }
}

char *plan_file_path(const char *folder, const char *name, const struct linker *linker)
{
    AUTO_FREE char *file = text_format("%s" ORDER_FILE_STEM "%s", name, linker->extension);
    return path_join(folder, file);
}
