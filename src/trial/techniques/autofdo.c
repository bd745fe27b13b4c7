// AutoFDO: the compiler is guided by branches that were sampled from the baseline.
#include "export/formats/autofdo.h"
#include "base/array.h"
#include "base/files/path.h"
#include "base/process/tool.h"
#include "base/text.h"
#include "trial/build.h"
#include "trial/techniques/gcc_samples.h"
#include "trial/techniques/profile_use.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"
#include <string.h>

// They tie addresses to source lines, and leave the code as it is.
static const char *const line_flags[FAMILY_COUNT][3] = {
    [FAMILY_GCC] = {"-g"},
    [FAMILY_CLANG] = {"-gline-tables-only", "-fdebug-info-for-profiling"},
};

static struct error *add_line_tables(const struct trial *trial, struct variant *variant,
                                     struct build *build)
{
    (void)trial;
    build_add_quietly(build, line_flags[variant->toolchain->family]);
    return NULL;
}

const struct stage stage_line_tables = {.before_build = add_line_tables};

static struct error *check(struct variant *variant)
{
    const struct toolchain *toolchain = variant->toolchain;
    bool is_gcc = toolchain->family == FAMILY_GCC;
    if (is_gcc && toolchain->major < OLDEST_GCC_FOR_SAMPLES)
        return variant_lacks(variant, "a GCC that reads huddle's samples", "gcc-%d",
                             OLDEST_GCC_FOR_SAMPLES);
    AUTO_FREE char *profgen = NULL;
    AUTO_FREE char *merger = toolchain_tool(toolchain, "llvm-profdata");
    const char *missing = !succeeded(profgen_find(&profgen)) ? "llvm-profgen"
                          : !merger                          ? "llvm-profdata"
                                                             : NULL;
    return missing ? variant_lacks(variant, missing, is_gcc ? "llvm" : "llvm-%d", toolchain->major)
                   : NULL;
}

static struct error *make_profile(const struct trial *trial, const struct variant *variant,
                                  const char *profile)
{
    CLEANUP(profile) struct profile branches = {0};
    TRY(variant_record(trial, variant->source, variant->set->commands, MODE_BRANCHES, &branches));
    AUTO_STRINGS char **parts = NULL;
    TRY(profile_export(trial, variant, &branches, &exporter_autofdo, &parts));

    AUTO_FREE char *merger = toolchain_tool(variant->toolchain, "llvm-profdata");
    const char *front[] = {merger, "merge", "--sample", "--text", "-o", profile};
    AUTO_ARRAY const char **argv = NULL;
    memcpy(arraddnptr(argv, COUNT_OF(front)), front, sizeof front);
    EACH (part, parts)
        if (*part)
            arrput(argv, *part);
    arrput(argv, NULL);
    return tool_run(NULL, argv);
}

static void use_with_clang(struct build *build, const char *profile)
{
    build_add_flag(build, "-fprofile-sample-use=%s", profile);
    for (const char *const *flag = line_flags[FAMILY_CLANG]; *flag; flag++)
        build_add_flag(build, "%s", *flag);
    BUILD_ADD_QUIETLY(build, "-Rpass-analysis=sample-profile", "-fno-caret-diagnostics");
    build->job.sign_of_profile = must_strdup("samples from profile");
}

static struct error *use_with_gcc(struct build *build, const char *profile, int major)
{
    AUTO_FREE char *converted = text_format("%s.afdo", profile);
    TRY(gcc_samples_convert(profile, major, converted));
    build_add_flag(build, "-fauto-profile=%s", converted);
    BUILD_ADD_QUIETLY(build, "-fdump-ipa-afdo-blocks-details=stderr");
    build->job.sign_of_profile = must_strdup("(auto FDO)");
    return NULL;
}

static struct error *use_profile(const struct trial *trial, struct variant *variant,
                                 struct build *build)
{
    AUTO_FREE char *profile = path_join(variant->folder, "samples.prof");
    TRY(make_profile(trial, variant, profile));
    if (variant->toolchain->family == FAMILY_GCC)
        return use_with_gcc(build, profile, variant->toolchain->major);
    use_with_clang(build, profile);
    return NULL;
}

const struct stage stage_autofdo = {check, use_profile, profile_verify_use};
