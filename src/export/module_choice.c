#include "export/module_choice.h"

#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/order_file.h"

static bool is_meant(const struct profile_module *module, const char *wanted)
{
    return text_equal(wanted, path_name(module->path)) || path_same_file(wanted, module->path) ||
           module_name_fits(wanted, module->path);
}

struct error *module_choose(const struct export_job *job, const uint64_t *weights, const char *what,
                            uint32_t *out)
{
    const struct profile *profile = job->profile;
    AUTO_ARRAY char **names = NULL;
    uint64_t heaviest = 0;
    for (uint32_t i = 0; i < arrlenu(profile->modules); i++) {
        const struct profile_module *module = &profile->modules[i];
        if (!weights[i] || module->is_foreign)
            continue;
        arrput(names, (char *)path_name(module->path));
        if (weights[i] > heaviest && (!job->module || is_meant(module, job->module))) {
            heaviest = weights[i];
            *out = i;
        }
    }
    AUTO_FREE char *list = text_list(names, 8);
    if (!names)
        return error_hint(error_new("no module has %s in functions with names", what),
                          "for a stripped program, point --symbols at its debug file");
    if (!heaviest)
        return error_hint(error_new("no %s were recorded within %s", what, job->module),
                          "--module takes one of: %s", list);
    if (!job->module && arrlen(names) > 1)
        say("this is for %s, the busiest module; --module takes one of: %s",
            path_name(profile->modules[*out].path), list);
    return NULL;
}

struct error *module_choose_by_branches(const struct export_job *job, uint32_t *module,
                                        struct elf_file *file)
{
    const struct profile *profile = job->profile;
    AUTO_FREE uint64_t *weights = must_calloc(arrlenu(profile->modules), sizeof *weights);
    for (ptrdiff_t i = 0; i < hmlen(profile->branches); i++)
        count_add(&weights[profile->functions[profile->branches[i].key.function].module],
                  profile->branches[i].value);
    TRY(module_choose(job, weights, "branches", module));

    const struct profile_module *recorded = &profile->modules[*module];
    const char *path = job->binary ? job->binary : recorded->path;
    if (recorded->builds_differ)
        return error_hint(error_new("it holds several builds of %s", path_name(recorded->path)),
                          "branches fit one build only; record that one");
    static const char hint[] = "name the build that was recorded with --binary, or record this one";
    TRY(error_hint(elf_file_open(path, file), hint));
    struct build_id id = elf_file_build_id(file);
    if (!build_id_equal(&id, &recorded->id))
        return error_hint(error_new("%s is not the build that was recorded", path_short(path)),
                          hint);
    return NULL;
}
