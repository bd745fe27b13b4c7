// The profile for Clang's -fprofile-sample-use. It is by source line and inlined call, so
// llvm-profgen makes it, from the module's debug information and counts by address.
#include "export/formats/autofdo.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/child.h"
#include "base/text.h"
#include "export/module_choice.h"
#include "symbols/elf/unstrip.h"
#include "symbols/load.h"
#include "symbols/search/debug_file.h"

#include <inttypes.h>

enum {
    NEWEST_LLVM = 40,
    OLDEST_LLVM = 14,
    LARGEST_PROFILE = 1 << 30,
};

struct error *profgen_find(char **out)
{
    for (int version = NEWEST_LLVM; version >= OLDEST_LLVM; version--) {
        AUTO_FREE char *name = text_format("llvm-profgen-%d", version);
        if (succeeded(program_find(name, out)))
            return NULL;
    }
    return error_hint(program_find("llvm-profgen", out),
                      "install LLVM 14 or later: the package llvm");
}

// Two lists, each after its length: the ranges that ran straight through, and the taken branches.
static uint8_t *counts_by_address(const struct profile *profile, uint32_t module)
{
    AUTO_ARRAY uint8_t *ranges = NULL;
    AUTO_ARRAY uint8_t *taken = NULL;
    size_t range_count = 0, taken_count = 0;
    for (ptrdiff_t i = 0; i < hmlen(profile->branches); i++) {
        const struct branch *branch = &profile->branches[i].key;
        const struct profile_function *from = &profile->functions[branch->function];
        uint64_t start = from->symbol.start, count = profile->branches[i].value;
        if (from->module != module || branch->kind == BRANCH_SAMPLE)
            continue;
        write_line(&ranges, "%" PRIx64 "-%" PRIx64 ":%" PRIu64, start + branch->start,
                   start + branch->from, count);
        range_count++;
        if (branch->to_function == NO_FUNCTION ||
            profile->functions[branch->to_function].module != module)
            continue;
        write_line(&taken, "%" PRIx64 "->%" PRIx64 ":%" PRIu64, start + branch->from,
                   profile->functions[branch->to_function].symbol.start + branch->to, count);
        taken_count++;
    }
    uint8_t *text = NULL;
    write_line(&text, "%zu", range_count);
    write_bytes(&text, ranges, arrlenu(ranges));
    write_line(&text, "%zu", taken_count);
    write_bytes(&text, taken, arrlenu(taken));
    return text;
}

static struct error *run_profgen(const char *binary, const char *lines, const uint8_t *counts,
                                 uint8_t **out)
{
    AUTO_FREE char *profgen = NULL;
    TRY(profgen_find(&profgen));
    CLEANUP(scratch) char *folder = NULL;
    TRY(scratch_create(&folder));
    AUTO_FREE char *input = path_join(folder, "counts");
    AUTO_FREE char *output = path_join(folder, "profile");
    TRY(file_write(input, counts, arrlenu(counts)));

    // Its --debug-binary will not do, as it takes the symbols from the file with the code.
    AUTO_FREE char *whole =
        text_equal(binary, lines) ? must_strdup(binary) : path_join(folder, "whole");
    if (!text_equal(binary, lines))
        TRY(elf_unstrip(binary, lines, whole));

    char *argv[] = {profgen,         "--binary",
                    whole,           "--unsymbolized-profile",
                    input,           "--use-offset=0",
                    "--format=text", "--output",
                    output,          NULL};
    int status;
    TRY(child_run(&(struct child_plan){.argv = argv, .output = STDERR_FILENO}, &status));
    if (status != 0)
        return error_hint(error_new("%s failed on %s", path_name(profgen), binary),
                          "see its output above");
    return file_read(output, LARGEST_PROFILE, out);
}

static struct error *write_sample_profile(const struct export_job *job, uint8_t **out)
{
    if (!profile_has_branches(job->profile))
        return error_hint(error_new("it has samples, but no branches"),
                          "record with --mode branches");
    uint32_t module;
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(module_choose_by_branches(job, &module, &file));
    const struct profile_module *recorded = &job->profile->modules[module];
    const char *path = job->binary ?: recorded->path;
    AUTO_FREE char *lines = dwarf_file_for(path, &file, job->symbol_paths);
    if (!lines)
        return error_hint(error_new("%s has no line tables", path_short(path)),
                          "point --symbols at its debug file; or build it with -gline-tables-only "
                          "-fdebug-info-for-profiling, and record that");
    bool has_code = elf_file_code_hash(&file);
    if (!has_code && !file_is_build(recorded->path, &recorded->id))
        return error_hint(error_new("%s is a debug file, and has no code", path_short(path)),
                          "give it with --symbols, and the recorded build with --binary");
    AUTO_ARRAY uint8_t *counts = counts_by_address(job->profile, module);
    return run_profgen(has_code ? path : recorded->path, lines, counts, out);
}

const struct exporter exporter_autofdo = {
    .name = "autofdo",
    .synonyms = (const char *const[]){"afdo", "sample-profile", NULL},
    .reader = "clang -fprofile-sample-use=",
    .needs_branches = true,
    .write = write_sample_profile,
};
