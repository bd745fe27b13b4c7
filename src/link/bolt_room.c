#include "link/bolt_room.h"

#include "base/bytes.h"
#include "base/files/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>

#define SECTION ".bolt.room"
#define SYMBOL_PREFIX "__bolt_reserved_"
#define LINE_START "0 [unknown] 0 1 huddle_room "

// The empty input makes the section executable. BOLT copies all the tables for unwinding too.
static const char script_format[] =
    "SECTIONS {\n"
    "  " SECTION " : ALIGN(64) {\n"
    "    KEEP(*crtn.o(.text))\n"
    "    HIDDEN(" SYMBOL_PREFIX "start = .);\n"
    "    . += %" PRIu64 " + SIZEOF(.eh_frame) + SIZEOF(.eh_frame_hdr);\n"
    "    HIDDEN(" SYMBOL_PREFIX "end = .);\n"
    "  }\n"
    "} INSERT %s;\n";

void bolt_room_write(uint8_t **profile, uint64_t bytes)
{
    write_line(profile, LINE_START "%" PRIx64 " 0 0", bytes);
}

static uint64_t bytes_asked_for(const char *profile)
{
    char line[64] = "";
    AUTO_CLOSE int fd = open(profile, O_RDONLY | O_CLOEXEC);
    const char *number = fd_read(fd, line, sizeof line - 1) > 0 ? strstr(line, LINE_START) : NULL;
    return number ? strtoull(number + strlen(LINE_START), NULL, 16) : 0;
}

struct error *bolt_room_reserve(struct link_command *command, const struct linker *linker,
                                const char *profile, const char *scratch_folder)
{
    uint64_t bytes = bytes_asked_for(profile);
    if (!bytes || bytes > INT32_MAX)
        return error_new("its profile is not as `huddle optimize` wrote it");
    AUTO_FREE char *script = text_format(script_format, bytes,
                                         linker == &linker_gnu_ld ? "AFTER .init" : "BEFORE .text");
    AUTO_FREE char *path = text_format("%s/room-%d.ld", scratch_folder, getpid());
    TRY(file_write(path, script, strlen(script)));
    AUTO_FREE char *option = text_format("--script=%s", path);
    link_command_insert(command, command->fixed_count, option);
    return NULL;
}

// BOLT looks only among global symbols. Linkers make these two local, to keep them from a library's
// interface, as any version script would.
struct error *bolt_room_reveal(const char *path)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(path, &file));
    GElf_Shdr room, table;
    Elf_Data *symbols = elf_getdata(elf_section_typed(file.elf, SHT_SYMTAB, &table), NULL);
    if (!symbols || !elf_section_named(file.elf, SECTION, &room) ||
        !(room.sh_flags & SHF_EXECINSTR))
        return error_new("the linker left no room for BOLT's code");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    const uint8_t global = GELF_ST_INFO(STB_GLOBAL, STT_NOTYPE);
    GElf_Sym symbol;
    for (size_t i = 0; gelf_getsym(symbols, (int)i, &symbol); i++) {
        const char *name = elf_strptr(file.elf, table.sh_link, symbol.st_name) ?: "";
        size_t at = table.sh_offset + i * sizeof symbol + offsetof(GElf_Sym, st_info);
        if (text_starts_with(name, SYMBOL_PREFIX) && pwrite(fd, &global, 1, (off_t)at) != 1)
            return error_errno("cannot write %s", path);
    }
    return NULL;
}

// BOLT shortens the section to what lies before its own.
bool bolt_room_is_used(const struct elf_file *file)
{
    GElf_Shdr room, code;
    return elf_section_named(file->elf, SECTION, &room) &&
           elf_section_named(file->elf, ".text", &code) && code.sh_addr == room.sh_addr;
}
