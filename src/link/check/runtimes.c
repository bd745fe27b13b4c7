#include "link/check/runtimes.h"

#include "base/process/child.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/linkers/section_map.h"

static const struct {
    const char *archive, *hallmark;
} runtimes[] = {{"libc.a", "__libc_start_main"},
                {"libstdc++.a", "__cxa_begin_catch"},
                {"libgcc_eh.a", "_Unwind_Resume"},
                {"libgcc.a", "__libc_start_main"}};

// A toolchain that is not the system's, such as conda's, makes itself known through CC.
static char **find_runtimes(const struct binary *binary)
{
    const char *const compilers[] = {getenv("CC"), "cc"};
    char **paths = NULL;
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        bool is_linked = binary_defines(binary, runtimes[i].hallmark);
        for (size_t j = 0; is_linked && j < COUNT_OF(compilers); j++) {
            if (!compilers[j] || !*compilers[j])
                continue;
            AUTO_STRINGS char **argv = shell_split(compilers[j]);
            arrput(argv, text_format("-print-file-name=%s", runtimes[i].archive));
            arrput(argv, NULL);
            AUTO_FREE char *path = child_output(argv);
            if (path) {
                path[strcspn(path, "\n")] = '\0';
                strings_add_once(&paths, path);
            }
        }
    }
    return paths;
}

static struct section_map map_runtimes(const struct binary *binary)
{
    AUTO_STRINGS char **paths = binary->platform == PLATFORM_ELF ? find_runtimes(binary) : NULL;
    if (!paths)
        return (struct section_map){0};
    AUTO_ARRAY const char **names = NULL;
    EACH (function, binary->functions)
        if (function->name_count)
            arrput(names, function->names[0]);
    struct section_map map = section_map_for(names, NULL);
    EACH (path, paths)
        section_map_search(&map, *path);
    return map;
}

static size_t first_mapped(struct section_map *map, const struct function *function)
{
    return map->first && function->name_count ? shget(map->first, function->names[0]) : SIZE_MAX;
}

size_t excuse_toolchain(struct binary *binary)
{
    CLEANUP(section_map) struct section_map map = map_runtimes(binary);
    size_t count = 0;
    EACH (function, binary->functions) {
        if (first_mapped(&map, function) != SIZE_MAX) {
            function->is_orderable = false;
            count++;
        }
    }
    return count;
}

static bool share_section(struct section_map *map, const struct function *a,
                          const struct function *b)
{
    const struct mapped_function *items = map->items;
    for (size_t i = first_mapped(map, a); i != SIZE_MAX; i = items[i].next)
        for (size_t j = first_mapped(map, b); j != SIZE_MAX; j = items[j].next)
            if (items[i].object == items[j].object &&
                items[i].function.section_index == items[j].function.section_index &&
                items[j].function.offset - items[i].function.offset == b->start - a->start)
                return true;
    return false;
}

bool *toolchain_shared_sections(const struct binary *binary)
{
    CLEANUP(section_map) struct section_map map = map_runtimes(binary);
    const struct function *functions = binary->functions;
    bool *joins = map.items ? must_calloc(arrlenu(functions), sizeof *joins) : NULL;
    for (size_t i = 1; joins && i < arrlenu(functions); i++)
        joins[i] = share_section(&map, &functions[i - 1], &functions[i]);
    return joins;
}
