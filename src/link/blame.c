#include "link/blame.h"

#include "base/child.h"
#include "base/path.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

const struct home **blame_homes(const struct function *const *stuck, struct homes *homes)
{
    const struct home **blamed = NULL;
    EACH (function, stuck) {
        size_t at = SIZE_MAX;
        for (uint32_t i = 0; at == SIZE_MAX && i < (*function)->name_count; i++)
            at = shget(homes->first, (*function)->names[i]);
        for (; at != SIZE_MAX; at = homes->items[at].next)
            if (home_is_shared_text(&homes->items[at]))
                arrput(blamed, &homes->items[at]);
    }
    return blamed;
}

static void search_if_object(const char *path, const struct stat *info, void *homes)
{
    (void)info;
    if (text_ends_with(path, ".o") || text_ends_with(path, ".a"))
        homes_search(homes, path);
}

static void search_nearby(struct homes *homes, const struct binary *binary)
{
    AUTO_FREE char *path = path_resolve(binary->path);
    AUTO_FREE char *folder = path_folder(path);
    folder_walk(folder, search_if_object, homes);
    AUTO_FREE char *here = path_resolve(".");
    if (!homes->items && !text_equal(here, folder) && !text_equal(here, "/"))
        folder_walk(here, search_if_object, homes);
}

static const struct function *first_from(const struct function *const *sorted, uint64_t address)
{
    size_t at = LOWER_BOUND(i, arrlenu(sorted), sorted[i]->start < address);
    return at < arrlenu(sorted) ? sorted[at] : NULL;
}

// A unit whose functions have sections of their own describes each with a range of its own.
static void blame_units(const struct function *const *stuck, const char *path, char ***names)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    Dwarf *dwarf = succeeded(elf_file_open(path, &file))
                       ? dwarf_begin_elf(file.elf, DWARF_C_READ, NULL)
                       : NULL;
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL; dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&unit, next, &base, &start, &end)) > 0;) {
            const struct function *first = first_from(stuck, start);
            if (first && first->start < end && first->size < end - start && dwarf_diename(&unit))
                strings_add_once(names, dwarf_diename(&unit));
        }
    }
    dwarf_end(dwarf);
}

char **blame_near_binary(const struct function *const *stuck, const struct binary *binary)
{
    if (binary->platform != PLATFORM_ELF)
        return NULL;
    AUTO_ARRAY const char **wanted = NULL;
    EACH (function, stuck)
        arrput(wanted, (*function)->names[0]);
    CLEANUP(homes) struct homes homes = homes_wanted(wanted, NULL);
    search_nearby(&homes, binary);

    char **names = NULL;
    AUTO_ARRAY const struct home **blamed = blame_homes(stuck, &homes);
    EACH (home, blamed) {
        AUTO_FREE char *name = home_object_name(*home);
        strings_add_once(&names, path_short(name));
    }
    if (!homes.items)
        blame_units(stuck, binary->path, &names);
    return names;
}

static void search_toolchain(struct homes *homes, const struct binary *binary)
{
    static const struct {
        const char *archive, *hallmark;
    } runtimes[] = {{"libc.a", "__libc_start_main"},
                    {"libstdc++.a", "__cxa_begin_catch"},
                    {"libgcc_eh.a", "_Unwind_Resume"}};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        AUTO_FREE char *question = text_format("-print-file-name=%s", runtimes[i].archive);
        AUTO_FREE char *path = binary_defines(binary, runtimes[i].hallmark)
                                   ? child_output((char *[]){"cc", question, NULL})
                                   : NULL;
        if (path) {
            path[strcspn(path, "\n")] = '\0';
            homes_search(homes, path);
        }
    }
}

size_t excuse_toolchain(struct binary *binary)
{
    if (binary->platform != PLATFORM_ELF)
        return 0;
    AUTO_ARRAY const char **names = NULL;
    EACH (function, binary->functions)
        if (function->name_count)
            arrput(names, function->names[0]);
    CLEANUP(homes) struct homes homes = homes_wanted(names, NULL);
    search_toolchain(&homes, binary);
    size_t count = 0;
    EACH (function, binary->functions) {
        if (function->name_count && shget(homes.first, function->names[0]) != SIZE_MAX) {
            function->is_orderable = false;
            count++;
        }
    }
    return count;
}
