// From cold, each fault waits for the disk in turn. With the hot code and constants in one range
// each, the module can ask for them at once, and run while they arrive.
#include "base/files/file.h"
#include "base/text.h"
#include "link/techniques/technique.h"

#include <inttypes.h>

enum {
    LEAST_CODE_BYTES = 512 * 1024 // the kernel reads about so much around a fault by itself
};

#define FUNCTION "huddle_read_ahead"
// It survives stripping, as a symbol would not.
#define MARK "huddle: read ahead"

// It is C89 and C++, as it gets the flags of the user's link.
static const char source_format[] =
    "/* SPDX-License-Identifier: 0BSD\n"
    " * Asks the kernel to read the code and constants that start-up needs. The link order puts\n"
    " * them right after this function and this text. */\n"
    "#define CODE_BYTES %" PRIu64 "UL\n"
    "#define CONSTANT_BYTES %" PRIu64 "UL\n"
    "\n"
    "#if defined __linux__ && defined __LP64__ && (defined __x86_64__ || defined __aarch64__)\n"
    "#pragma GCC diagnostic ignored \"-Wpragmas\"\n"
    "#pragma GCC diagnostic ignored \"-Wunknown-warning-option\"\n"
    "#pragma GCC diagnostic ignored \"-Wold-style-cast\"\n"
    "#pragma GCC diagnostic ignored \"-Wglobal-constructors\"\n"
    "\n"
    "static const char mark[] __attribute__((section(\"" DATA_MARK_SECTION "\"))) = \"" MARK "\";\n"
    "\n"
    "static __inline__ __attribute__((always_inline)) void will_need(unsigned long at, unsigned "
    "long size)\n"
    "{\n"
    "#ifdef __x86_64__\n"
    "    long madvise = 28;\n"
    "    __asm__ __volatile__(\"syscall\" : \"+a\"(madvise) : \"D\"(at), \"S\"(size), \"d\"(3L) : "
    "\"rcx\", \"r11\");\n"
    "#else\n"
    "    __asm__ __volatile__(\"mov x0, %%0; mov x1, %%1; mov x2, 3; mov x8, 233; svc 0\"\n"
    "                         : : \"r\"(at), \"r\"(size) : \"x0\", \"x1\", \"x2\", \"x8\");\n"
    "#endif\n"
    "}\n"
    "\n"
    "/* Large reads are cheaper, but the kernel cuts them to what suits the disk. Small ones fill "
    "in. */\n"
    "static __inline__ __attribute__((always_inline)) void ask(unsigned long start, unsigned long "
    "size)\n"
    "{\n"
    "    unsigned long piece, at, end = start + size;\n"
    "    for (piece = 512UL << 10; piece >= 128UL << 10; piece /= 4)\n"
    "        for (at = start & ~0xffffUL; at < end; at += piece)\n"
    "            will_need(at, end - at < piece ? end - at : piece);\n"
    "}\n"
    "\n"
    "static void read_ahead(void) __asm__(\"" FUNCTION "\")\n"
    "    __attribute__((constructor(101), section(\".text." FUNCTION "\")));\n"
    "static void read_ahead(void)\n"
    "{\n"
    "    ask((unsigned long)read_ahead, CODE_BYTES);\n"
    "    ask((unsigned long)mark, CONSTANT_BYTES);\n"
    "}\n"
    "#else\n"
    "typedef int no_read_ahead;\n"
    "#endif\n";

// In whole steps, so that small changes of code leave the file as it is.
static char *source(const struct technique_link *link)
{
    enum {
        STEP = 64 * 1024
    };
    uint64_t padded_code_bytes = link->training->code_bytes + link->training->code_bytes / 64;
    return text_format(source_format, roundup(padded_code_bytes, STEP),
                       roundup(sizeof MARK + link->constant_bytes, STEP));
}

uint64_t read_ahead_constant_bytes(const char *path)
{
    static const char definition[] = "#define CONSTANT_BYTES";
    AUTO_FREE char *text = file_read_small(path);
    const char *found = text ? strstr(text, definition) : NULL;
    uint64_t bytes = found ? strtoull(found + strlen(definition), NULL, 10) : 0;
    return bytes - MIN(bytes, sizeof MARK);
}

static struct forecast forecast(const struct technique_subject *subject)
{
    if (!subject->is_for_cold_starts)
        return (struct forecast){"only cold starts gain from it, and none is timed"};
    return (struct forecast){.saves_time = subject->code_bytes >= LEAST_CODE_BYTES};
}

static bool has_taken(const struct elf_file *file, const char *own_file)
{
    (void)own_file;
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(file->elf, at)) && gelf_getshdr(at, &header);) {
        bool is_constant = data_kind_of(elf_section_name(file->elf, &header)) == DATA_CONSTANT;
        const uint8_t *bytes =
            is_constant ? elf_file_bytes(file, header.sh_addr, header.sh_size) : NULL;
        if (bytes && memmem(bytes, header.sh_size, MARK, sizeof MARK))
            return true;
    }
    return false;
}

const struct technique technique_read_ahead = {
    .name = "read-ahead",
    .summary = "asks the kernel for the hot code and constants as the module starts",
    .forecast = forecast,
    .needs_order = true,
    .suffix = ".readahead.c",
    .source = source,
    .constructor = FUNCTION,
    .leads = true,
    .has_taken = has_taken,
};
