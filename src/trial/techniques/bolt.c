// BOLT rewrites the linked modules, from branches or plain samples that huddle recorded of them.
#include "link/bolt.h"
#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/shell.h"
#include "base/process/tool.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/padding.h"
#include "trial/build.h"
#include "trial/techniques/profile_use.h"
#include "trial/techniques/technique.h"
#include "trial/variant.h"

#include <stdio.h>

// Start-up glue that every module has, under BOLT's name for a static function.
#define PADDED_FUNCTION "frame_dummy/1"

struct rewrite {
    struct bolt bolt;
    const char *function_order_option;
    const char *input;
};

static struct error *check(struct variant *variant)
{
    AUTO_FREE char *bolt = newest_tool(BOLT_PROGRAM);
    return bolt ? NULL : variant_lacks(variant, BOLT_PROGRAM, BOLT_PACKAGE);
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

static struct error *make_first_layout(struct variant *variant, struct rewrite *rewrite,
                                       const char *output, const char *order_path, size_t *profiled)
{
    const char *extra[] = {rewrite->function_order_option, "-generate-function-order", order_path,
                           NULL};
    TRY(bolt_run(&rewrite->bolt, rewrite->input, output, extra));
    *profiled += rewrite->bolt.profiled;
    EACH (function, rewrite->bolt.skipped) {
        variant_note_verified(variant, "BOLT could not rewrite %s", *function);
        warn("BOLT cannot rewrite %s, and leaves it as it is", *function);
    }
    return NULL;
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
        TRY(bolt_run(&rewrite->bolt, rewrite->input, output,
                     (const char *[]){"-reorder-functions=user", "-function-order", order_path,
                                      padding, NULL}));
    }
    return NULL;
}

static void note_command(struct variant *variant, const struct trial_module *module,
                         const struct rewrite *rewrite)
{
    AUTO_FREE char *output = text_format("%s.bolt", path_short(module->linked));
    AUTO_STRINGS char **argv = bolt_command(&rewrite->bolt, path_short(module->linked), output,
                                            (const char *[]){rewrite->function_order_option, NULL});
    arrput(variant->steps, shell_join_array(argv));
}

static struct error *rewrite_module(const struct trial *trial, struct variant *variant,
                                    const struct trial_module *module, struct rewrite rewrite,
                                    size_t *profiled)
{
    AUTO_FREE char *linked = variant_file(trial, variant, module, 0);
    if (!rewrite.bolt.profile) { // it hardly ran, and stays as it was linked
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
    bolt_cleanup(&rewrite.bolt);
    return err;
}

static struct error *rewrite_all(const struct trial *trial, struct variant *variant,
                                 enum record_mode mode)
{
    CLEANUP(profile) struct profile profile = {0};
    TRY(variant_record(trial, variant, variant->set->commands, mode, &profile));
    AUTO_STRINGS char **profiles = NULL;
    TRY(profile_export(trial, variant, &profile, &exporter_bolt, &profiles));

    AUTO_FREE char *bolt = newest_tool(BOLT_PROGRAM);
    AUTO_FREE char *help = NULL;
    TRY(TOOL_RUN(&help, bolt, "--help"));
    struct rewrite rewrite = {
        {bolt}, strstr(help, "cdsort") ? "-reorder-functions=cdsort" : "-reorder-functions=hfsort"};
    size_t profiled = 0;
    EACH (module, trial->modules) {
        rewrite.bolt.profile = profiles[module - trial->modules];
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
