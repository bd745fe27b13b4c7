#include "symbols/elf/object.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/elf/elf_file.h"

#include <ar.h>
#include <fcntl.h>
#include <string.h>

enum {
    THIN_ARCHIVE_LIMIT = 1 << 30
};

struct scan {
    object_visitor *visit;
    void *context;
    bool saw_lto;
};

static bool is_lto(Elf *elf)
{
    size_t size = 0;
    const char *bytes = elf_rawfile(elf, &size);
    if (elf_kind(elf) != ELF_K_ELF)
        return size >= 4 && memcmp(bytes, "BC\xc0\xde", 4) == 0;
    GElf_Shdr header;
    return elf_section_named(elf, ".gnu.lto_.opts", &header) != NULL;
}

const char *text_section_suffix(const char *section)
{
    return text_after(section, ".text") ?: text_after(section, ".ltext");
}

static void read_sections(Elf *elf, struct object *object)
{
    size_t plain_count = 0;
    bool has_comment = false;
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
        const char *name = elf_section_name(elf, &header);
        plain_count += !(header.sh_flags & SHF_GROUP) && TEXT_IS_ANY(name, ".text", ".ltext") &&
                       header.sh_size;
        has_comment |= text_equal(name, ".comment");
    }
    object->repeats_names = plain_count > 1;
    object->is_assembly = !has_comment; // where compilers sign their work
}

static void read_source_names(Elf *elf, struct object *object)
{
    struct symbol_cursor table = symbol_cursor_over(elf, SHT_SYMTAB);
    size_t count = 0;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FILE)
            continue;
        const char *extension = strrchr(elf_strptr(elf, table.strings, symbol.st_name) ?: "", '.');
        if (extension && !TEXT_IS_ANY(extension, ".s", ".S", ".asm", ".o"))
            object->is_assembly = false;
        count++;
    }
    object->is_partial_link = count > 1;
}

static struct object_function *read_functions(Elf *elf)
{
    struct object_function *functions = NULL;
    for (struct symbol_cursor at = symbol_cursor_over(elf, SHT_SYMTAB); symbol_cursor_next(&at);) {
        GElf_Shdr header;
        if (!gelf_getshdr(elf_getscn(elf, at.section), &header))
            continue;
        struct object_function function = {
            .name = at.name,
            .section = elf_section_name(elf, &header),
            .section_index = at.section,
            .offset = at.symbol.st_value,
            .size = at.symbol.st_size,
            .is_local = GELF_ST_BIND(at.symbol.st_info) == STB_LOCAL,
            .is_comdat = header.sh_flags & SHF_GROUP,
        };
        arrput(functions, function);
    }
    return functions;
}

static void mark_lone_functions(Elf *elf, struct object_function *functions)
{
    size_t count = 0;
    elf_getshdrnum(elf, &count);
    AUTO_FREE struct {
        const struct object_function *first;
        bool is_shared;
    } *sections = must_calloc(count, sizeof *sections);
    EACH (function, functions) {
        __auto_type section = &sections[function->section_index];
        section->first = section->first ?: function;
        section->is_shared |= section->first->offset != function->offset;
    }
    EACH (function, functions)
        function->is_alone = !sections[function->section_index].is_shared;
}

// Returns whether it was an object.
static bool scan_object(struct scan *scan, Elf *elf, const char *path, const char *member)
{
    GElf_Ehdr file_header;
    bool is_object = gelf_getehdr(elf, &file_header) && file_header.e_type == ET_REL;
    bool is_for_lto = (is_object || elf_kind(elf) != ELF_K_ELF) && is_lto(elf);
    scan->saw_lto |= is_for_lto;
    if (!is_object || is_for_lto || !scan->visit)
        return is_object;

    AUTO_ARRAY struct object_function *functions = read_functions(elf);
    mark_lone_functions(elf, functions);
    struct object object = {path, member, functions, elf};
    read_sections(elf, &object);
    read_source_names(elf, &object);
    scan->visit(&object, scan->context);
    return true;
}

static void scan_archive(struct scan *scan, int fd, Elf *archive, const char *path)
{
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *member; (member = elf_begin(fd, command, archive)); elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        if (header && header->ar_name[0] != '/') // those are the archive's own tables
            scan_object(scan, member, path, header->ar_name);
        command = elf_next(member);
    }
}

static enum input_kind scan_file(struct scan *scan, const char *path, bool follow_thin);

// libelf does not know thin archives. Their table of long names lists every member's path.
static void scan_thin_archive(struct scan *scan, const char *path)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!succeeded(file_read(path, THIN_ARCHIVE_LIMIT, &bytes)))
        return;
    AUTO_FREE char *folder = path_folder(path);
    struct reader archive = reader_over(bytes, arrlenu(bytes));
    read_bytes(&archive, SARMAG);
    for (const struct ar_hdr *header;
         (header = (const struct ar_hdr *)read_bytes(&archive, sizeof *header));) {
        size_t size = strtoul(header->ar_size, NULL, 10);
        const char *table = (const char *)read_bytes(&archive, size + size % 2);
        if (!table || memcmp(header->ar_name, "//", 2) != 0)
            continue;
        AUTO_FREE char *names = must_strndup(table, size);
        for (char *name = names, *end; (end = strstr(name, "/\n")); name = end + 2) {
            *end = '\0';
            AUTO_FREE char *member = *name == '/' ? must_strdup(name) : path_join(folder, name);
            scan_file(scan, member, false);
        }
        return;
    }
}

static enum input_kind scan_file(struct scan *scan, const char *path, bool follow_thin)
{
    AUTO_CLOSE int fd = path_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char magic[SARMAG];
    if (pread(fd, magic, sizeof magic, 0) != sizeof magic)
        return INPUT_OTHER;
    if (follow_thin && memcmp(magic, "!<thin>\n", SARMAG) == 0) {
        scan_thin_archive(scan, path);
        return INPUT_ARCHIVE;
    }

    enum input_kind kind = INPUT_ARCHIVE;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) == ELF_K_AR)
        scan_archive(scan, fd, elf, path);
    else
        kind = scan_object(scan, elf, path, NULL) ? INPUT_OBJECT : INPUT_OTHER;
    elf_end(elf);
    return kind;
}

enum input_kind object_scan(const char *path, object_visitor *visit, void *context)
{
    elf_version(EV_CURRENT);
    struct scan scan = {.visit = visit, .context = context};
    enum input_kind kind = scan_file(&scan, path, true);
    return scan.saw_lto ? INPUT_LTO : kind;
}
