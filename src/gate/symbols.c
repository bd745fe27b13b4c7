#include "gate/symbols.h"

#include "base/files/path.h"
#include "base/text.h"
#include "symbols/load.h"

#include <inttypes.h>

static bool load_with_twin(struct binary **binary, const char *path)
{
    const struct binary *stripped = *binary;
    if (path_same_file(path, stripped->path) || !file_is_build(path, &stripped->id))
        return false;
    AUTO_ARRAY char **paths = NULL;
    arrput(paths, (char *)path);
    CLEANUP(binary) struct binary *named = NULL;
    if (!succeeded(binary_load_slice(stripped->path, stripped->architecture,
                                     &(struct symbol_search){paths}, &named)) ||
        !named->has_symbols)
        return false;
    binary_free(*binary);
    *binary = TAKE(named);
    return true;
}

char *borrow_symbols(struct binary **binary, char *const *files, const struct profile *runs)
{
    AUTO_ARRAY const char **paths = NULL;
    EACH (file, files)
        arrput(paths, *file);
    EACH (module, runs->modules)
        arrput(paths, path_short(module->path));
    EACH (build, runs->other_builds)
        arrput(paths, path_short(build->path));
    EACH (path, paths)
        if (load_with_twin(binary, *path))
            return must_strdup(*path);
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
