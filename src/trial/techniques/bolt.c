// BOLT rewrites the linked modules, from branches or plain samples that huddle recorded of them.
#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/padding.h"
#include "trial/build.h"
#include "trial/techniques/profile_use.h"
#include "trial/techniques/technique.h"
#include "trial/tool.h"
#include "trial/variant.h"

#include <stdio.h>

// Start-up glue that every module has, under BOLT's name for a static function.
#define PADDED_FUNCTION "frame_dummy/1"

static const char *const options[] = {"-reorder-blocks=ext-tsp", "-split-functions",
                                      "-split-all-cold", "-split-eh"};

enum {
    MOST_SKIPPED = 20
};

struct rewrite {
    char *bolt;
    const char *function_order_option;
    const char *input, *profile;
    char *skip_option; // names the functions that BOLT cannot move, or NULL
};

static struct error *check(struct variant *variant)
{
    AUTO_FREE char *bolt = newest_tool("llvm-bolt");
    return bolt ? NULL : variant_lacks(variant, "llvm-bolt", "bolt-19");
}

static struct error *keep_relocations(const struct trial *trial, struct variant *variant,
                                      struct build *build)
{
    (void)trial;
    build->is_rewritten = true;
    build_add_flag(build, "-Wl,--emit-relocs");
    if (variant->toolchain->family == FAMILY_GCC) // BOLT splits functions itself
        build_add_flag(build, "-fno-reorder-blocks-and-partition");
    return NULL;
}

// An array that the caller may add to, and has to end.
static const char **command_for(const struct rewrite *rewrite, const char *input,
                                const char *output)
{
    const char **argv = NULL;
    const char *front[] = {rewrite->bolt, input, "-o", output, "-data", rewrite->profile};
    memcpy(arraddnptr(argv, COUNT_OF(front)), front, sizeof front);
    memcpy(arraddnptr(argv, COUNT_OF(options)), options, sizeof options);
    if (rewrite->skip_option)
        arrput(argv, rewrite->skip_option);
    return argv;
}

static struct error *run_bolt(const struct rewrite *rewrite, const char *output,
                              const char *const *extra, char **said)
{
    AUTO_ARRAY const char **argv = command_for(rewrite, rewrite->input, output);
    do
        arrput(argv, *extra);
    while (*extra++);
    return tool_run(said, argv);
}

// From "BOLT-INFO: 2 out of 17 functions in the binary (11.8%) have non-empty execution profile".
static size_t profiled_functions(const char *said)
{
    const char *at = strstr(said, " functions in the binary");
    while (at && at > said && at[-1] != ':')
        at--;
    return at ? strtoul(at, NULL, 10) : 0;
}

// From "... in function luaV_execute/1. Consider adding this function to --skip-funcs", which is
// what a computed goto in position-independent code comes to. NULL for any other failure.
static char *refused_function(const char *said)
{
    const char *end = said ? strstr(said, ". Consider adding this function to --skip") : NULL;
    const char *blank = end ? memrchr(said, ' ', (size_t)(end - said)) : NULL;
    if (!blank)
        return NULL;
    char *name = must_strndup(blank + 1, (size_t)(end - blank - 1));
    name[strcspn(name, "(")] = '\0'; // "(*2)" counts its aliases
    return name;
}

static struct error *make_first_layout(struct variant *variant, struct rewrite *rewrite,
                                       const char *output, const char *order_path, size_t *profiled)
{
    const char *extra[] = {rewrite->function_order_option, "-generate-function-order", order_path,
                           NULL};
    for (int skipped = 0;; skipped++) {
        AUTO_FREE char *said = NULL;
        CLEANUP(error) struct error *err = run_bolt(rewrite, output, extra, &said);
        if (!err) {
            *profiled += profiled_functions(said);
            return NULL;
        }
        AUTO_FREE char *function = refused_function(said);
        if (!function || skipped == MOST_SKIPPED)
            return TAKE(err);
        text_append(&rewrite->skip_option, "%s%s", skipped ? "," : "-skip-funcs=", function);
        variant_note_verified(variant, "BOLT could not rewrite %s", function);
        warn("BOLT cannot rewrite %s, and leaves it as it is", function);
    }
}

// BOLT starts its code at a round address whatever the input. So the other layouts repeat its
// order of functions behind one that is padded.
static struct error *make_layouts(const struct trial *trial, struct variant *variant,
                                  const struct trial_module *module, struct rewrite *rewrite,
                                  size_t *profiled)
{
    AUTO_FREE char *first = variant_file(trial, variant, module, 0);
    AUTO_FREE char *order_path = text_format("%s.functions", rewrite->input);
    TRY(make_first_layout(variant, rewrite, first, order_path, profiled));

    AUTO_FREE char *order = file_read_small(order_path);
    AUTO_FREE char *padded_order = text_format(PADDED_FUNCTION "\n%s", order ? order : "");
    TRY(file_write(order_path, padded_order, strlen(padded_order)));
    for (size_t layout = 1; layout < trial->plan->layouts; layout++) {
        AUTO_FREE char *output = variant_file(trial, variant, module, layout);
        AUTO_FREE char *padding =
            text_format("-pad-funcs=" PADDED_FUNCTION ":%zu", layout_padding(layout));
        TRY(run_bolt(rewrite, output,
                     (const char *[]){"-reorder-functions=user", "-function-order", order_path,
                                      padding, NULL},
                     NULL));
    }
    return NULL;
}

static void note_command(struct variant *variant, const struct trial_module *module,
                         const struct rewrite *rewrite)
{
    AUTO_FREE char *output = text_format("%s.bolt", path_short(module->linked));
    AUTO_ARRAY const char **argv = command_for(rewrite, path_short(module->linked), output);
    arrput(argv, rewrite->function_order_option);
    arrput(variant->steps, shell_join_array((char **)argv));
}

static struct error *rewrite_module(const struct trial *trial, struct variant *variant,
                                    const struct trial_module *module, struct rewrite rewrite,
                                    size_t *profiled)
{
    AUTO_FREE char *linked = variant_file(trial, variant, module, 0);
    if (!rewrite.profile) { // it hardly ran, and stays as it was linked
        for (size_t layout = 1; layout < trial->plan->layouts; layout++) {
            AUTO_FREE char *copy = variant_file(trial, variant, module, layout);
            TRY(file_copy(linked, copy));
        }
        return NULL;
    }
    AUTO_FREE char *input = text_format("%s.input", linked);
    if (rename(linked, input) != 0)
        return error_errno("cannot write %s", path_short(input));
    rewrite.input = input;
    struct error *err = make_layouts(trial, variant, module, &rewrite, profiled);
    note_command(variant, module, &rewrite);
    free(rewrite.skip_option);
    return err;
}

static struct error *rewrite_all(const struct trial *trial, struct variant *variant,
                                 enum record_mode mode)
{
    CLEANUP(profile) struct profile profile = {0};
    TRY(variant_record(trial, variant, variant->set->commands, mode, &profile));
    AUTO_STRINGS char **profiles = NULL;
    TRY(profile_export(trial, variant, &profile, &exporter_bolt, &profiles));

    AUTO_FREE char *bolt = newest_tool("llvm-bolt");
    AUTO_FREE char *help = NULL;
    TRY(TOOL_RUN(&help, bolt, "--help"));
    struct rewrite rewrite = {bolt, strstr(help, "cdsort") ? "-reorder-functions=cdsort"
                                                           : "-reorder-functions=hfsort"};
    size_t profiled = 0;
    EACH (module, trial->modules) {
        rewrite.profile = profiles[module - trial->modules];
        TRY(rewrite_module(trial, variant, module, rewrite, &profiled));
    }
    if (!profiled)
        return error_hint(error_new("BOLT found a profile for no function"),
                          "train on a command that runs for longer");
    variant_note_verified(variant, "BOLT had a profile for %zu function%s", profiled,
                          plural(profiled));
    return NULL;
}

static struct error *rewrite_by_branches(const struct trial *trial, struct variant *variant,
                                         const struct build *build)
{
    (void)build;
    return rewrite_all(trial, variant, MODE_BRANCHES);
}

static struct error *rewrite_by_samples(const struct trial *trial, struct variant *variant,
                                        const struct build *build)
{
    (void)build;
    return rewrite_all(trial, variant, MODE_SAMPLES);
}

const struct stage stage_bolt = {check, keep_relocations, rewrite_by_branches};
const struct stage stage_bolt_samples = {check, keep_relocations, rewrite_by_samples};
