#include "capture/naming.h"

#include "base/lists.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/code_crc.h"
#include "capture/places.h"
#include "symbols/debug_file.h"
#include "symbols/host_path.h"

struct name_source {
    char *key; // the module's file name
    struct build_id id;
    struct binary *binary; // NULL if it was looked for in vain
};

struct error *recorded_binary_load(const struct profile_module *module, char *const *places,
                                   struct binary **out)
{
    AUTO_FREE char *other_build = NULL;
    AUTO_FREE char *found = debug_file_by_id(module->path, &module->id, places, &other_build);
    AUTO_FREE char *path = host_path(module->path);
    if (file_is_build(path, &module->id)) {
        TRY(binary_load_slice(path, module->id.text, places, out));
        if ((*out)->has_symbols && (!other_build || found || !build_id_is_note(&module->id)))
            return NULL;
        binary_free(TAKE(*out));
    }
    if (found)
        return binary_load_slice(found, module->id.text, places, out);
    if (!other_build)
        return NULL;
    AUTO_FREE char *mismatch = build_id_mismatch(other_build, &module->id);
    return error_hint(error_new("%s is not the build of %s that was recorded: %s", other_build,
                                windows_path_name(module->path), mismatch),
                      "--symbols must match the recording; to order a newer build, use --binary");
}

static struct name_source *source_named(struct namer *namer, const char *file_name)
{
    if (!namer->sources)
        sh_new_arena(namer->sources);
    if (shgeti(namer->sources, file_name) < 0)
        shputs(namer->sources, (struct name_source){(char *)file_name});
    return shgetp(namer->sources, file_name);
}

static struct error *load_source(const struct namer *namer, const struct profile_module *module,
                                 struct binary **out)
{
    EACH (path, namer->binaries) {
        struct build_id id = build_id_of_file(*path);
        if (!build_id_equal(&id, &module->id))
            continue;
        TRY(binary_load(*path, namer->places, out));
        if ((*out)->has_symbols)
            return NULL;
        binary_free(TAKE(*out));
    }
    return recorded_binary_load(module, namer->places, out);
}

// Leaves `out` NULL if it is not at hand. The namer owns it.
static struct error *find_binary(struct namer *namer, struct profile_module *module,
                                 const struct binary **out)
{
    code_crc_identify(module, namer->binaries, namer->places);
    struct name_source *source = source_named(namer, path_name(module->path));
    if (!build_id_equal(&source->id, &module->id)) {
        binary_free(TAKE(source->binary));
        TRY(load_source(namer, module, &source->binary));
        source->id = module->id;
    }
    *out = source->binary;
    return NULL;
}

static void name_function(struct profile *profile, struct profile_function *function,
                          const struct binary *binary)
{
    // Where builds differ, only the addresses of nameless functions are sure to be this one's.
    if (!function->symbol.size ||
        (profile->modules[function->module].builds_differ && function->symbol.name_count))
        return;
    const struct function *named = binary_function_at(binary, function->symbol.start);
    if (named)
        function->symbol = profile_copy_symbol(profile, named);
}

struct error *namer_name(struct namer *namer, struct profile *profile)
{
    size_t count = arrlenu(profile->modules);
    AUTO_FREE bool *lacks_names = must_calloc(count, sizeof *lacks_names);
    EACH (function, profile->functions)
        lacks_names[function->module] |= !function->symbol.name_count;
    CLEANUP(lists) struct lists functions = {0}; // by module
    for (uint32_t module = 0; module < count; module++) {
        const struct binary *binary = NULL;
        if (lacks_names[module])
            TRY(find_binary(namer, &profile->modules[module], &binary));
        if (!binary)
            continue;
        if (!functions.bounds)
            functions = LISTS_BY(profile->functions, module, count);
        bool has_places = false;
        EACH_IN (i, &functions, module) {
            name_function(profile, &profile->functions[*i], binary);
            has_places |= function_is_place(&profile->functions[*i].symbol);
        }
        if (has_places) {
            places_resolve(profile, module, binary);
            lists_cleanup(&functions); // which that has renumbered
        }
    }
    return NULL;
}

struct error *module_need_names(const struct profile_module *module, bool has_places)
{
    if (module->function_count || !has_places)
        return NULL;
    return error_hint(
        error_new(
            "the capture has only addresses for %s, whose symbols were not found (build id %s)",
            path_short(module->path), module->id.text),
        "point --symbols at the instrumented build that was recorded, %s",
        build_id_is_windows(&module->id) ? "at the folder of its PDB, or at its map file itself"
                                         : "before it was stripped");
}

struct error *profile_need_names(const struct profile *profile)
{
    EACH (function, profile->functions)
        if (function->symbol.name_count && !profile->modules[function->module].is_foreign)
            return NULL;
    AUTO_FREE bool *has_places = modules_with_places(profile);
    // The recorder lists its modules newest first, and the oldest is the likeliest to matter.
    for (uint32_t i = (uint32_t)arrlen(profile->modules); i-- > 0;)
        TRY(module_need_names(&profile->modules[i], has_places[i]));
    return NULL;
}

void namer_cleanup(struct namer *namer)
{
    for (ptrdiff_t i = 0; i < shlen(namer->sources); i++)
        binary_free(namer->sources[i].binary);
    shfree(namer->sources);
}
