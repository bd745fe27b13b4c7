// Profile-guided optimisation from the compiler's own counters.
#include "base/array.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/tool.h"
#include "base/text.h"
#include "trial/build.h"
#include "trial/techniques/profile_use.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"

#include <stdio.h>

static bool is_clang(const struct variant *variant)
{
    return variant->toolchain->family == FAMILY_CLANG;
}

static char *counts_folder(const struct variant *instrumented)
{
    return path_join(instrumented->folder, "counts");
}

static struct error *check_runtime(struct variant *variant)
{
    int major = variant->toolchain->major;
    CLEANUP(scratch) char *scratch = NULL;
    TRY(scratch_create(&scratch));
    AUTO_FREE char *probe = path_join(scratch, "probe.so");
    if (succeeded(TOOL_RUN(NULL, variant_compiler(variant), "-fprofile-generate", "-fPIC",
                           "-shared", "-xc", "/dev/null", "-o", probe)))
        return NULL;
    return variant_lacks(variant, "the compiler's profiling library",
                         is_clang(variant) ? "libclang-rt-%d-dev" : "libgcc-%d-dev", major);
}

static struct error *instrument(const struct trial *trial, struct variant *variant,
                                struct build *build)
{
    (void)trial;
    AUTO_FREE char *counts = counts_folder(variant);
    build_add_flag(build, "-fprofile-generate=%s", counts);
    return NULL;
}

const struct stage stage_instrument = {.check = check_runtime, .before_build = instrument};

static struct error *check_merger(struct variant *variant)
{
    if (!is_clang(variant))
        return NULL;
    AUTO_FREE char *merger = toolchain_tool(variant->toolchain, "llvm-profdata");
    return merger ? NULL
                  : variant_lacks(variant, "llvm-profdata", "llvm-%d", variant->toolchain->major);
}

static struct error *train(const struct trial *trial, const struct variant *instrumented,
                           const struct training_set *set, const char *profile)
{
    AUTO_FREE char *counts = counts_folder(instrumented);
    folder_remove(counts); // the build's own tools, and earlier runs, have counted there too
    TRY(variant_run(trial, instrumented, set->commands));
    if (!path_is_folder(counts))
        return error_hint(error_new("`%s` wrote no profile", set->commands[0]),
                          "have the program end by returning from main or calling exit; one that "
                          "--until or --ready ends must do so at SIGTERM");

    AUTO_FREE char *merged = text_format("%s.partial", profile);
    if (is_clang(instrumented)) {
        AUTO_FREE char *merger = toolchain_tool(instrumented->toolchain, "llvm-profdata");
        TRY(TOOL_RUN(NULL, merger, "merge", counts, "-o", merged));
    }
    if (rename(is_clang(instrumented) ? merged : counts, profile) != 0)
        return error_errno("cannot write %s", path_short(profile));
    return NULL;
}

static struct error *use_profile(const struct trial *trial, struct variant *variant,
                                 struct build *build)
{
    const struct variant *instrumented = variant_relative(trial, variant, "instrumented");
    AUTO_FREE char *profile = text_format("%s/%s.%s", instrumented->folder, variant->set->name,
                                          is_clang(variant) ? "profdata" : "profile");
    if (!path_exists(profile))
        TRY(train(trial, instrumented, variant->set, profile));
    build_add_flag(build, "-fprofile-use=%s", profile);
    if (is_clang(variant)) {
        BUILD_ADD_QUIETLY(build, "-Rpass=pgo-instrumentation", "-mllvm", "-pgo-emit-branch-prob",
                          "-fno-caret-diagnostics");
        build->job.sign_of_profile = must_strdup("is true with probability");
    } else {
        build_add_flag(build, "-fprofile-correction"); // threads race on the counters
        BUILD_ADD_QUIETLY(build, "-Wmissing-profile", "-Wno-error=missing-profile",
                          "-fdiagnostics-show-option");
        build->job.sign_of_no_profile = must_strdup("-Wmissing-profile");
    }
    return NULL;
}

const struct stage stage_pgo = {check_merger, use_profile, profile_verify_use};

static struct error *forbid_speculation(const struct trial *trial, struct variant *variant,
                                        struct build *build)
{
    (void)trial;
    if (is_clang(variant)) {
        // Unlike -disable-icp, this also holds where a link-time optimiser would speculate.
        build_add_flag(build, "-mllvm");
        build_add_flag(build, "-disable-vp");
    } else {
        // Neither of the first two does anything without the other.
        build_add_flag(build, "-fno-vpt");
        build_add_flag(build, "-fno-profile-values");
        build_add_flag(build, "-fno-devirtualize-speculatively");
    }
    return NULL;
}

const struct stage stage_no_speculation = {.before_build = forbid_speculation};
