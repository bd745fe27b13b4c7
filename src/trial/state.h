// state.h: what the steps of a trial share. They are declared at the end, in order.
#pragma once

#include "measure/judge.h"
#include "stash/source_watch.h"
#include "stash/stash.h"
#include "trial/guards.h"
#include "trial/toolchain.h"

struct training_set {
    char *name;
    char **commands; // array, borrowed
};

// What the user asked for. The arrays and their strings are borrowed.
struct trial_plan {
    const char *build;
    const char *folder;
    struct training_set *sets; // the first also trains the techniques that take only one
    char **tests;
    char **compilers; // empty for the build's own and the other family's
    char **only;      // globs of variant names; empty for all
    uint64_t layouts;
    bool always_explain;
    const char *name; // of the tests, as in struct side_plan
    const struct run_rules *run_rules;
    const struct judge_rules *rules;
    const struct criterion *criteria; // array
    double budget;
};

struct trial_module {
    char *path;   // where workloads load it from
    char *linked; // where the build links it, which it may then copy or rename
    struct build_id id;
};

enum variant_state {
    VARIANT_PLANNED,
    VARIANT_READY,
    VARIANT_UNAVAILABLE, // for lack of a tool
    VARIANT_FAILED,
};

enum recovery {
    RECOVERY_NOT_TRIED,
    RECOVERY_UNDECIDED,
    RECOVERY_NONE,
    RECOVERY_PARTIAL,
    RECOVERY_FULL,
};

struct explanation {
    const struct variant *variant;
    struct guarded_site *sites;         // array, the busiest first
    char *failure;                      // why the sites are unknown, or NULL
    const struct variant *unspeculated; // the same with speculation off, or NULL
    struct estimate unspeculated_over_variant;
    enum recovery recovery;
};

struct variant {
    const struct trial_technique *technique;
    const struct toolchain *toolchain;
    const struct training_set *set;
    char *name;               // "pgo", or with several sets "pgo:skewed"
    char *folder;             // holds its modules, profiles and log
    struct variant *baseline; // its compiler's
    struct variant *source;   // the one that is run to get its profile, or NULL
    bool is_wanted;           // rather than made only as another's source

    enum variant_state state;
    struct error *problem;
    char *package;      // that would make it available, or NULL
    char *flags;        // as a shell takes them
    char **steps;       // array: what else it takes to make it
    char *verification; // how it is known to have used its profile, or NULL

    size_t side; // in the judgement, if it is wanted
};

// A zeroed struct with a plan is ready for trial_run(), and needs its cleanup either way.
struct trial {
    const struct trial_plan *plan;
    char *folder;
    int lock;
    struct stash *stash;
    bool tree_needs_rebuild;
    struct source_watch *sources;

    // Arrays, from the ordinary build.
    char *own_compiler;
    bool has_c, has_cxx;
    char **objects;
    struct trial_module *modules;

    struct toolchain *toolchains; // array
    struct variant *variants;     // array; the first is the first compiler's baseline

    struct variant **sides; // array: those that are wanted
    struct judgement judgement;
    const struct variant *recommended; // NULL if nothing is proven better than the first
    struct explanation *explanations;  // array
};

// After builds or runs: see source_watch.h.
MUST_USE struct error *trial_check_sources(struct trial *trial);

MUST_USE struct error *variants_check_names(const struct trial_plan *plan);
MUST_USE struct error *store_open(struct trial *trial);
MUST_USE struct error *baseline_build_run(struct trial *trial);
MUST_USE struct error *store_drop_stale(const struct trial *trial);
MUST_USE struct error *variants_plan(struct trial *trial);
MUST_USE struct error *variants_make(struct trial *trial);
MUST_USE struct error *benchmark_run(struct trial *trial);
MUST_USE struct error *explanations_make(struct trial *trial);

static inline bool variant_is_timed(const struct variant *variant)
{
    return variant->is_wanted && variant->state == VARIANT_READY;
}

// In the main criterion. A baseline's own is the first compiler's.
struct contrast variant_over_baseline(const struct trial *trial, const struct variant *variant);
struct contrast variant_over(const struct trial *trial, const struct variant *variant,
                             const struct variant *other);
