#include "trial/variant.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/merge/merge.h"
#include "measure/run/recording.h"
#include "trial/techniques/technique.h"

// A short command gives few samples, so it is repeated.
static const double least_sampled_seconds = 1;
enum {
    MOST_REPEATS = 20
};

char *variant_file(const struct trial *trial, const struct variant *variant,
                   const struct trial_module *module, size_t layout)
{
    return text_format("%s/%td-%s.layout-%zu", variant->folder, module - trial->modules,
                       path_name(module->path), layout);
}

const char *variant_compiler(const struct variant *variant)
{
    return variant->toolchain->c ? variant->toolchain->c : variant->toolchain->cxx;
}

struct variant *variant_relative(const struct trial *trial, const struct variant *variant,
                                 const char *technique)
{
    EACH (other, trial->variants)
        if (other->toolchain == variant->toolchain &&
            text_equal(other->technique->name, technique) &&
            (other->set == variant->set || !other->technique->is_for_each_set))
            return other;
    return NULL;
}

struct error *variant_put_in_place(const struct trial *trial, const struct variant *variant,
                                   size_t layout)
{
    stash_claim_changes(trial->stash); // the files keep their times
    EACH (module, trial->modules) {
        AUTO_FREE char *kept = variant_file(trial, variant, module, layout);
        AUTO_FREE char *folder = path_folder(module->path);
        TRY(folder_create(folder, 0777)); // a failed build may have cleaned it away
        // A build that is still to come could write through a link.
        TRY(trial->tree_needs_rebuild ? file_copy(kept, module->path)
                                      : file_link(kept, module->path));
    }
    return NULL;
}

struct error *variant_run(const struct trial *trial, const struct variant *variant,
                          char *const *commands)
{
    TRY(variant_put_in_place(trial, variant, 0));
    EACH (command, commands)
        TRY(run_untimed((struct run_plan){*command, trial->plan->run_rules, .ends_gently = true}));
    return NULL;
}

struct error *variant_record(const struct trial *trial, const struct variant *variant,
                             char *const *commands, enum record_mode mode, struct profile *out)
{
    TRY(variant_put_in_place(trial, variant, 0));
    CLEANUP(merger) struct merger *merger = merger_new();
    double enough = clock_now() + (mode == MODE_CALLS ? 0 : least_sampled_seconds);
    for (int repeat = 0; repeat == 0 || (repeat < MOST_REPEATS && clock_now() < enough); repeat++) {
        EACH (command, commands) {
            struct recorded_run run = {*command, trial->plan->run_rules, mode,
                                       .may_miss_mark = true};
            CLEANUP(profile) struct profile profile = {0};
            TRY(run_recorded(&run, &profile, NULL));
            merger_add(merger, &profile, 1);
        }
    }
    *out = merger_finish(merger);
    return NULL;
}

void variant_note_verified(struct variant *variant, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    text_append(&variant->verification, "%s%s", variant->verification ? "; " : "", text);
}

struct error *variant_lacks(struct variant *variant, const char *what, const char *package_format,
                            ...)
{
    variant->package = FORMAT_ARGUMENTS(package_format);
    return error_hint(error_new("%s is not installed", what), "install the package %s",
                      variant->package);
}

struct error *variant_give_up(const struct trial *trial, struct variant *variant, struct error *err)
{
    if (!err || signals_pending())
        return err;
    if (variant == trial->variants) // everything is measured against it
        return error_context(err, "no baseline with %s", variant->toolchain->name);
    variant->problem = err;
    variant->state = variant->package ? VARIANT_UNAVAILABLE : VARIANT_FAILED;
    if (variant->state == VARIANT_FAILED)
        warn("going on without %s %s: %s", variant->toolchain->name, variant->name, err->message);
    return NULL;
}
