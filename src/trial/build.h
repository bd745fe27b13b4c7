// build.h: one run of the user's clean build, with huddle's driver in place of the compiler.
#pragma once

#include "link/relink.h"
#include "trial/driver_job.h"
#include "trial/state.h"

// A zeroed struct is the ordinary build.
struct build {
    struct driver_job job;
    char **shown_flags; // array: those of the job's that make the variant what it is
    char *orders;       // a folder of order files to apply, or NULL
    bool is_rewritten;  // afterwards, by a tool that makes the layouts itself

    struct relink relink;
    struct driver_report *reports; // array
};

// The first is for the recommendation too; the second is only for the trial's own use.
PRINTF_LIKE(2) void build_add_flag(struct build *build, const char *format, ...);
#define BUILD_ADD_QUIETLY(build, ...) build_add_quietly(build, (const char *[]){__VA_ARGS__, NULL})
void build_add_quietly(struct build *build, const char *const *null_terminated);

// Its output goes to `folder`/build.log.
MUST_USE struct error *build_watched(struct trial *trial, struct build *build, const char *folder);
// Leaves the variant's modules in its folder, in every layout.
MUST_USE struct error *build_variant(struct trial *trial, struct build *build,
                                     const struct variant *variant);
// With no hook at all.
MUST_USE struct error *build_ordinarily(struct trial *trial);
void build_cleanup(struct build *build);
