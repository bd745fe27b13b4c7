#include "trial/techniques/profile_use.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/text.h"
#include "trial/variant.h"

struct error *profile_verify_use(const struct trial *trial, struct variant *variant,
                                 const struct build *build)
{
    (void)trial;
    size_t compiled = 0, profiled = 0;
    EACH (report, build->reports) {
        compiled += report->compiled;
        profiled += report->compiled && report->used_profile;
    }
    if (!profiled)
        return error_hint(error_new("the compiler applied the profile to no file"),
                          "build with optimisation, at the same paths and with the same flags "
                          "each time");
    variant_note_verified(variant, "profile applied in %zu of %zu compilation%s", profiled,
                          compiled, plural(compiled));
    return NULL;
}

static struct error *export_module(const struct profile *profile, const struct exporter *exporter,
                                   const char *module, const char *path)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    TRY(exporter->write(&(struct export_job){profile, .module = module}, &bytes));
    return file_write(path, bytes, arrlenu(bytes));
}

struct error *profile_export(const struct trial *trial, const struct variant *variant,
                             const struct profile *profile, const struct exporter *exporter,
                             char ***out)
{
    CLEANUP(error) struct error *first_failure = NULL;
    bool has_any = false;
    EACH (module, trial->modules) {
        AUTO_FREE char *path = text_format("%s/%td-%s.%s", variant->folder, module - trial->modules,
                                           path_name(module->path), exporter->name);
        CLEANUP(error) struct error *err = export_module(profile, exporter, module->path, path);
        has_any |= !err;
        arrput(*out, err ? NULL : TAKE(path));
        if (!first_failure)
            first_failure = TAKE(err);
    }
    return has_any ? signals_check() : TAKE(first_failure);
}
