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
    if (!text_equal(path_name(entry->path), path_name(planned->path)) ||
        text_equal(entry->path, planned->path))
        return false;
    AUTO_FREE char *path = plan_file_path(inputs->folder, entry->name, &linker_lld);
    CLEANUP(order_file) struct order_file order = {0};
    AUTO_ARRAY const char **ran = kinship_names_in(inputs->profile, planned->module);
    return succeeded(order_file_read(path, &order)) &&
           kinship_is_ruled_out(&(struct kin){entry->path, order.names},
                                &(struct kin){planned->path, ran});
}

void plan_name_files(const struct plan_inputs *inputs, struct planned_module *plan)
{
    CLEANUP(manifest) struct manifest_entry *manifest = NULL;
    if (inputs->folder)
        error_free(manifest_read(inputs->folder, &manifest));
    AUTO_ARRAY char **paths = NULL;
    EACH (planned, plan)
        arrput(paths, (char *)inputs->profile->modules[planned->module].path);
    EACH (entry, manifest)
        EACH (planned, plan)
            if (!strings_contain(paths, entry->path) && is_of_other_program(inputs, entry, planned))
                arrput(paths, entry->path);

    AUTO_STRINGS char **names = module_names(paths);
    for (size_t i = 0; i < arrlenu(plan); i++) {
        const char *name = names[i];
        EACH (entry, manifest)
            if (text_equal(entry->path, plan[i].path) && !strings_contain(names, entry->name))
                name = entry->name;
        plan[i].name = must_strdup(name);
    }
}

char *plan_file_path(const char *folder, const char *name, const struct linker *linker)
{
    AUTO_FREE char *file = text_format("%s" ORDER_FILE_STEM "%s", name, linker->extension);
    return path_join(folder, file);
}
