// Which variants there are, and making each.
#include "base/array.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "trial/build.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"

#include <fnmatch.h>

static struct error *add_toolchain(struct trial *trial, const char *compiler)
{
    arrput(trial->toolchains, (struct toolchain){0});
    TRY(toolchain_open(compiler, &arrlast(trial->toolchains)));
    for (size_t i = 0; i + 1 < arrlenu(trial->toolchains); i++)
        if (text_equal(trial->toolchains[i].name, arrlast(trial->toolchains).name))
            return error_usage("--compiler names %s twice", trial->toolchains[i].name);
    return NULL;
}

static struct error *choose_toolchains(struct trial *trial)
{
    EACH (compiler, trial->plan->compilers)
        TRY(add_toolchain(trial, *compiler));
    if (trial->toolchains)
        return NULL;
    TRY(add_toolchain(trial, trial->own_compiler));
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        if (family != trial->toolchains[0].family)
            arrput(trial->toolchains, toolchain_of_family(family));
    return NULL;
}

static bool fits(const char *glob, const struct trial_technique *technique, const char *name)
{
    return fnmatch(glob, name, 0) == 0 || fnmatch(glob, technique->name, 0) == 0;
}

static char *name_for(const struct trial_plan *plan, const struct trial_technique *technique,
                      const struct training_set *set)
{
    return technique->is_for_each_set && arrlen(plan->sets) > 1
               ? text_format("%s:%s", technique->name, set->name)
               : must_strdup(technique->name);
}

static bool fits_any_variant(const struct trial_plan *plan, const char *glob)
{
    for (const struct trial_technique *technique = techniques; technique->name; technique++) {
        EACH (set, plan->sets) {
            AUTO_FREE char *name = name_for(plan, technique, set);
            if (fits(glob, technique, name))
                return true;
        }
    }
    return false;
}

struct error *variants_check_names(const struct trial_plan *plan)
{
    AUTO_FREE char *known = NULL;
    for (const struct trial_technique *technique = techniques; technique->name; technique++)
        text_append(&known, "%s%s", known ? ", " : "", technique->name);
    EACH (glob, plan->only)
        if (!fits_any_variant(plan, *glob))
            return error_hint(error_usage("no variant is named %s", *glob), "choose from %s",
                              known);
    return NULL;
}

static void add_variant(struct trial *trial, const struct toolchain *toolchain,
                        const struct trial_technique *technique, const struct training_set *set)
{
    struct variant variant = {technique, toolchain, set, name_for(trial->plan, technique, set)};
    variant.folder = text_format("%s/variants/%s/%s", trial->folder, toolchain->name, variant.name);
    variant.is_wanted = !trial->plan->only || technique == techniques;
    EACH (glob, trial->plan->only)
        variant.is_wanted |= fits(*glob, technique, variant.name);
    arrput(trial->variants, variant);
}

static bool is_installed(const struct trial *trial, const struct toolchain *toolchain)
{
    return (toolchain->c || !trial->has_c) && (toolchain->cxx || !trial->has_cxx);
}

struct error *variants_plan(struct trial *trial)
{
    TRY(choose_toolchains(trial));
    EACH (toolchain, trial->toolchains)
        for (const struct trial_technique *technique = techniques; technique->name; technique++)
            EACH (set, trial->plan->sets)
                if ((set == trial->plan->sets || technique->is_for_each_set) &&
                    (technique == techniques || is_installed(trial, toolchain)))
                    add_variant(trial, toolchain, technique, set);
    EACH (variant, trial->variants) {
        const char *source = variant->technique->source;
        variant->baseline = variant_relative(trial, variant, techniques->name);
        variant->source = source ? variant_relative(trial, variant, source) : NULL;
    }
    return NULL;
}

static struct error *check_compiler(const struct trial *trial, struct variant *variant)
{
    const struct toolchain *toolchain = variant->toolchain;
    if (is_installed(trial, toolchain))
        return NULL;
    const char *name = toolchain->family == FAMILY_CLANG   ? "clang"
                       : trial->has_cxx && !toolchain->cxx ? "g++"
                                                           : "gcc";
    return variant_lacks(variant, name, "%s", name);
}

static struct error *make(struct trial *trial, struct variant *variant);

static struct error *rely_on(struct trial *trial, struct variant *variant, struct variant *other)
{
    if (!other || other == variant)
        return NULL;
    TRY(make(trial, other));
    if (other->state == VARIANT_READY)
        return NULL;
    variant->package = other->package ? must_strdup(other->package) : NULL;
    if (other->is_wanted && !other->package)
        return error_new("it needs %s", other->name);
    struct error *err = error_new("%s", other->problem->message);
    return other->problem->hint ? error_hint(err, "%s", other->problem->hint) : err;
}

#define EACH_STAGE(stage, variant) \
    for (const struct stage *const *stage = (variant)->technique->stages; *stage; stage++)

static struct error *build_afresh(struct trial *trial, struct variant *variant)
{
    say("building %s %s", variant->toolchain->name, variant->name);
    folder_remove(variant->folder);
    TRY(folder_create(variant->folder, 0777));
    trial->tree_needs_rebuild = true;

    CLEANUP(build) struct build build = {0};
    EACH_STAGE (stage, variant)
        if ((*stage)->before_build)
            TRY((*stage)->before_build(trial, variant, &build));
    variant->flags = shell_join_array(build.shown_flags);
    TRY(build_variant(trial, &build, variant));
    EACH_STAGE (stage, variant)
        if ((*stage)->after_build)
            TRY((*stage)->after_build(trial, variant, &build));
    return store_save(variant);
}

static struct error *obtain(struct trial *trial, struct variant *variant)
{
    TRY(check_compiler(trial, variant));
    EACH_STAGE (stage, variant)
        if ((*stage)->check)
            TRY((*stage)->check(variant));
    TRY(rely_on(trial, variant, variant->baseline));
    TRY(rely_on(trial, variant, variant->source));
    if (store_load(trial, variant))
        say("keeping %s %s from an earlier run", variant->toolchain->name, variant->name);
    else
        TRY(build_afresh(trial, variant));
    variant->state = VARIANT_READY;
    return NULL;
}

static struct error *make(struct trial *trial, struct variant *variant)
{
    if (variant->state != VARIANT_PLANNED)
        return NULL;
    return variant_give_up(trial, variant, obtain(trial, variant));
}

struct error *variants_make(struct trial *trial)
{
    EACH (variant, trial->variants) {
        if (!variant->is_wanted)
            continue;
        CLEANUP(error) struct error *err = make(trial, variant);
        if (!signals_pending())
            TRY(trial_check_sources(trial)); // an edit may be why it failed
        TRY(TAKE(err));
    }
    return NULL;
}
