#include "trial/build.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/process/tool.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "link/padding.h"
#include "trial/variant.h"

void build_add_flag(struct build *build, const char *format, ...)
{
    char *flag = FORMAT_ARGUMENTS(format);
    arrput(build->job.flags, flag);
    arrput(build->shown_flags, must_strdup(flag));
}

void build_add_quietly(struct build *build, const char *const *null_terminated)
{
    for (const char *const *flag = null_terminated; *flag; flag++)
        arrput(build->job.flags, must_strdup(*flag));
}

static struct error *run_hooked(struct trial *trial, struct build *build, const char *folder)
{
    struct relink *relink = &build->relink;
    AUTO_FREE char *self = path_resolve("/proc/self/exe");
    AUTO_FREE char *driver = path_join(relink->folder, HOOK_DRIVER_NAME);
    if (symlink(self, driver) != 0)
        return error_errno("cannot write to %s", relink->folder);
    TRY(driver_job_write(relink->folder, &build->job));
    if (trial->sources)
        arrput(relink->environment, source_watch_variable(trial->sources));
    if (trial->stash)
        TRY(stash_begin_build(trial->stash, relink->folder, trial->folder));

    AUTO_FREE char *log = path_join(folder, "build.log");
    struct error *err = tool_run_logged(trial->plan->build, relink->environment, log);
    if (trial->stash)
        err = stash_end_build(trial->stash, err);
    if (trial->sources)
        source_watch_add_read(trial->sources, relink->folder);
    build->reports = driver_reports_read(relink->folder);
    relink->reports = job_take_reports(relink->folder);
    return err;
}

struct error *build_watched(struct trial *trial, struct build *build, const char *folder)
{
    TRY(relink_prepare(&build->relink, NULL));
    struct error *err = run_hooked(trial, build, folder);
    trial->tree_needs_rebuild = signals_pending(); // it was cleaned, but not built
    return err;
}

static struct error *not_clean(const char *what, const char *path)
{
    return error_hint(error_new("the build did not %s %s again", what, path_short(path)),
                      "give a --build that starts from clean, such as 'make clean && make'");
}

static struct error *check_clean(const struct trial *trial, const struct build *build)
{
    AUTO_MAP struct name_map *made = NULL;
    EACH (report, build->reports)
        name_map_add(&made, report->output);
    EACH (module, trial->modules)
        if (shgeti(made, module->linked) < 0)
            return not_clean("link", module->linked);
    EACH (object, trial->objects)
        if (shgeti(made, *object) < 0 && path_exists(*object))
            return not_clean("compile", *object);
    return NULL;
}

static void plan_links(const struct trial *trial, struct build *build,
                       const struct variant *variant)
{
    EACH (module, trial->modules) {
        struct kept_link link = {must_strdup(module->linked)};
        for (size_t layout = 0; layout <= arrlenu(build->job.paddings); layout++)
            arrput(link.copies, variant_file(trial, variant, module, layout));
        arrput(build->job.links, link);
        EACH (target, build->relink.targets)
            if (text_equal(target->path, module->path))
                strings_add_once(&target->files, module->linked);
    }
}

struct error *build_variant(struct trial *trial, struct build *build, const struct variant *variant)
{
    const struct toolchain *toolchain = variant->toolchain;
    build->job.c = toolchain->c ? must_strdup(toolchain->c) : NULL;
    build->job.cxx = toolchain->cxx ? must_strdup(toolchain->cxx) : NULL;
    BUILD_ADD_QUIETLY(build, "-Wno-error"); // another compiler, or a profile, brings new warnings
    if (toolchain->family == FAMILY_CLANG)
        BUILD_ADD_QUIETLY(build, "-Qunused-arguments", "-Wno-unknown-warning-option");

    TRY(relink_prepare(&build->relink, build->orders));
    arrput(build->relink.environment, must_strdup("CCACHE_DISABLE=1")); // it may pose as `gcc`
    for (size_t layout = 1; layout < trial->plan->layouts && !build->is_rewritten; layout++) {
        char *object = NULL;
        TRY(padding_assemble(variant_compiler(variant), layout, build->relink.folder, &object));
        arrput(build->job.paddings, object);
    }
    plan_links(trial, build, variant);
    TRY(job_write(build->relink.folder, build->relink.targets));

    trial->tree_needs_rebuild = true;
    TRY(run_hooked(trial, build, variant->folder));
    return check_clean(trial, build);
}

struct error *build_ordinarily(struct trial *trial)
{
    // With no log, whose disk may be the reason that the trial ends.
    TRY(error_hint(tool_run_logged(trial->plan->build, NULL, NULL), "run it yourself to see more"));
    trial->tree_needs_rebuild = false;
    return NULL;
}

void build_cleanup(struct build *build)
{
    driver_job_cleanup(&build->job);
    strings_cleanup(&build->shown_flags);
    free(build->orders);
    relink_cleanup(&build->relink);
    driver_reports_cleanup(&build->reports);
}
