#include "optimize/block_profiles.h"

#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/merge/merge.h"
#include "export/exporter.h"
#include "link/bolt_room.h"
#include "link/techniques/apply.h"
#include "measure/run/recording.h"
#include "symbols/search/debug_file.h"

#include <zlib.h>

// Bursts miss most of what runs only once, and that would be taken for cold. But a complete trace
// is several times slower than the run.
static const double most_seconds_to_trace = 5;
// Code grows by jumps between its parts, and brings along tables for them, for exceptions and for
// unwinding. The rest is for later edits.
static const double room_per_byte = 2;
static const double growth_of_hot_code = 1.25; // by longer jumps, and by alignment
enum {
    ROOM_PER_FUNCTION = 128,
    ROOM_STEP = 64 * 1024,
};

static struct error *record(const struct optimize_request *request, struct profile *out,
                            bool *is_complete)
{
    CLEANUP(merger) struct merger *merger = merger_new();
    *is_complete = true;
    EACH (command, request->trainings) {
        CLEANUP(run_result) struct run_result plain = {0};
        TRY(run_alone((struct run_plan){*command, request->run}, &plain));
        struct recorded_run run = {*command, request->run, MODE_BRANCHES,
                                   .is_complete = plain.user_seconds <= most_seconds_to_trace};
        say("recording %s: %s", run.is_complete ? "every branch" : "bursts of branches", *command);
        CLEANUP(profile) struct profile profile = {0};
        TRY(run_recorded(&run, &profile, NULL));
        merger_add(merger, &profile, 1);
        *is_complete &= run.is_complete;
    }
    *out = merger_finish(merger);
    return NULL;
}

static uint64_t room_for(const struct profile *profile, uint32_t module)
{
    uint64_t bytes = 0;
    EACH (function, profile->functions)
        if (function->module == module)
            bytes += (uint64_t)(room_per_byte * (double)function->symbol.size) + ROOM_PER_FUNCTION;
    return roundup(bytes + 1, ROOM_STEP);
}

// A stripped module's profile is spelled by the file with its symbols, whose build id may differ.
static char *file_with_symbols(struct profile_module *recorded, char *const *places)
{
    const char *path = recorded->path;
    CLEANUP(elf_file) struct elf_file module = {0};
    CLEANUP(elf_file) struct elf_file found = {0};
    GElf_Shdr table;
    if (!succeeded(elf_file_open(path, &module)) ||
        elf_section_typed(module.elf, SHT_SYMTAB, &table))
        return NULL;
    AUTO_FREE char *file =
        unstripped_link_among(places, &module) ?: debug_file_for(path, &module, places);
    if (!file || !succeeded(elf_file_open(file, &found)))
        return NULL;
    recorded->id = elf_file_build_id(&found);
    return TAKE(file);
}

static struct error *write_profile(const struct optimize_request *request, struct profile *profile,
                                   uint32_t module, const char *path)
{
    AUTO_ARRAY uint8_t *text = NULL;
    bolt_room_write(&text, room_for(profile, module));
    // They are to lead the hot code even if the recorded link did not have them yet.
    AUTO_ARRAY const char **leaders = techniques_first_functions(ALL_TECHNIQUES);
    EACH (name, leaders)
        write_line(&text, "0 [unknown] 0 1 %s/1 0 0 1", *name);
    struct profile_module *recorded = &profile->modules[module];
    AUTO_FREE char *symbols =
        file_with_symbols(recorded, request->run->record_options.symbols.paths);
    struct export_job job = {profile, .module = recorded->path, .binary = symbols,
                             .omits_callers = true};
    TRY(exporter_bolt.write(&job, &text));
    gzFile file = gzopen(path, "we");
    bool is_written = file && gzfwrite(text, arrlenu(text), 1, file) == 1;
    return gzclose(file) == Z_OK && is_written ? NULL : error_errno("cannot write %s", path);
}

// A block is listed once for each way out, and again from each place that a jump enters it.
static uint64_t hot_bytes_of(const struct profile *profile, uint32_t module)
{
    struct {
        uint64_t key;
        uint32_t value;
    } *sizes = NULL; // by the address of the block's end
    uint64_t bytes = 0;
    for (ptrdiff_t i = 0; i < hmlen(profile->branches); i++) {
        const struct branch *block = &profile->branches[i].key;
        const struct profile_function *function = &profile->functions[block->function];
        uint64_t end = function->symbol.start + block->end;
        uint32_t size = block->end - block->start, known = hmget(sizes, end);
        if (function->module != module || size <= known)
            continue;
        bytes += size - known;
        hmput(sizes, end, size);
    }
    hmfree(sizes);
    return (uint64_t)(growth_of_hot_code * (double)bytes);
}

static uint32_t module_at(const struct profile *profile, const char *path)
{
    uint32_t module = 0;
    while (module < arrlenu(profile->modules) &&
           !path_same_file(profile->modules[module].path, path))
        module++;
    return module;
}

struct error *block_profiles_make(const struct optimize_request *request,
                                  const struct choice *choice, struct planned_module *plan,
                                  const char *folder)
{
    CLEANUP(profile) struct profile profile = {0};
    bool is_complete;
    TRY(record(request, &profile, &is_complete));
    EACH (planned, plan) {
        uint32_t module = module_at(&profile, planned->path);
        if (module == arrlenu(profile.modules) ||
            !strings_contain(choice->outcomes[TECHNIQUE_BLOCKS].modules, planned->name))
            continue;
        AUTO_FREE char *order_path = plan_file_path(folder, planned->name, &linker_lld);
        AUTO_FREE char *path = technique_file(TECHNIQUE_BLOCKS, order_path);
        struct error *err = write_profile(request, &profile, module, path);
        if (err)
            warn_of(error_context(err, "going on without a profile of %s", planned->name));
        else if (is_complete)
            planned->hot_block_bytes = hot_bytes_of(&profile, module);
    }
    return signals_check();
}
