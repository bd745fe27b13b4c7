#include "record/modules/libraries.h"

#include "arch/cpu.h"
#include "base/array.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"

const char *loader_of(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        const uint8_t *path = segment.p_type == PT_INTERP && segment.p_filesz
                                  ? elf_file_bytes(file, segment.p_vaddr, segment.p_filesz)
                                  : NULL;
        if (path && !path[segment.p_filesz - 1])
            return (const char *)path;
    }
    return NULL;
}

// Lines are "\tNAME => PATH (0xADDRESS)", or lack the name.
char **libraries_needed_by(const char *path)
{
    CLEANUP(elf_file) struct elf_file self = {0};
    if (!succeeded(elf_file_open("/proc/self/exe", &self)) || !loader_of(&self))
        return NULL;
    AUTO_FREE char *resolved = path_resolve(path); // which is what $ORIGIN goes by
    AUTO_FREE char *list =
        child_output((char *[]){(char *)loader_of(&self), "--list", resolved, NULL});
    char **paths = NULL;
    for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
        char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
        if (!address || address == line || address < arrow)
            continue;
        address[-1] = '\0';
        const char *library = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
        if (path_is_file(library))
            arrput(paths, path_resolve(library));
    }
    return paths;
}

bool file_defines(const struct elf_file *file, uint32_t table, const char *function)
{
    for (struct symbol_cursor at = symbol_cursor_over(file->elf, table); symbol_cursor_next(&at);)
        if (text_equal(at.name, function))
            return true;
    return false;
}

bool file_is_native(const struct elf_file *file)
{
    return file->header.e_machine == cpu_elf_machine && gelf_getclass(file->elf) == ELFCLASS64;
}
