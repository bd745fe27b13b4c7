#include "gate/symbols.h"

#include "base/text.h"
#include "symbols/load.h"

#include <inttypes.h>

struct error *load_with_symbols(const char *path, const char *architecture,
                                const struct symbol_search *symbols, char *const *files,
                                const struct profile *runs, struct binary **out)
{
    TRY(binary_load_slice(path, architecture, symbols, out));
    if ((*out)->has_symbols)
        return NULL;
    AUTO_ARRAY char **twins = NULL;
    EACH (file, files)
        if (!text_equal(*file, path) && file_is_build(*file, &(*out)->id))
            arrput(twins, *file);
    EACH (module, runs->modules)
        if (file_is_build(module->path, &(*out)->id))
            arrput(twins, (char *)module->path);
    EACH (build, runs->other_builds)
        if (file_is_build(build->path, &(*out)->id))
            arrput(twins, (char *)build->path);
    CLEANUP(binary) struct binary *named = NULL;
    if (twins &&
        succeeded(binary_load_slice(path, architecture, &(struct symbol_search){twins}, &named)) &&
        named->has_symbols) {
        binary_free(*out);
        *out = TAKE(named);
    }
    return NULL;
}

static void give_names(struct binary *binary, size_t index, const char *const *names,
                       uint32_t count)
{
    struct function *function = &binary->functions[index];
    function->names = arena_alloc(&binary->arena, count * sizeof *function->names);
    function->name_count = count;
    for (uint32_t i = 0; i < count; i++)
        function->names[i] = arena_strdup(&binary->arena, names[i]);
}

void name_every_function(struct binary *binary, const struct module_profile *runs)
{
    EACH (ran, binary->has_symbols ? NULL : runs->functions) {
        const struct function *same = ran->size ? binary_function_at(binary, ran->start) : NULL;
        if (same && ran->name_count)
            give_names(binary, (size_t)(same - binary->functions), ran->names, ran->name_count);
    }
    EACH (function, binary->functions) {
        if (function->name_count)
            continue;
        AUTO_FREE char *address = text_format("0x%" PRIx64, function->start);
        give_names(binary, (size_t)(function - binary->functions), (const char *[]){address}, 1);
        function->is_orderable &= !binary->has_symbols; // as no order could name it
    }
}

bool function_is_called_by_address(const struct function *function)
{
    return text_starts_with(function->names[0], "0x");
}
