// One TLB entry covers 2 MiB of code on a huge page, in place of 512. The kernel maps a file that
// way if address and offset are both aligned, and the program asks. Only the hot code is asked
// for, since every huge page is read whole.
#include "base/files/file.h"
#include "base/text.h"
#include "optimize/techniques/offer.h"

#include <inttypes.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20
};

static const char source_format[] =
    "/* Asks for huge pages for the hot code, which the link order puts first. 0BSD. */\n"
    "#ifndef _GNU_SOURCE\n"
    "#define _GNU_SOURCE\n"
    "#endif\n"
    "#include <link.h>\n"
    "#include <sys/mman.h>\n"
    "\n"
    "#define HOT_BYTES (%" PRIu64 "UL << 20)\n"
    "\n"
    "extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility(\"hidden\")));\n"
    "\n"
    "__attribute__((constructor)) static void ask_for_huge_pages(void)\n"
    "{\n"
    "    ElfW(Addr) header = (ElfW(Addr))&__ehdr_start, bias = 0;\n"
    "    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(header + __ehdr_start.e_phoff);\n"
    "    for (int left = __ehdr_start.e_phnum; left > 0; left--, segment++) {\n"
    "        if (segment->p_type == PT_LOAD && segment->p_offset == 0)\n"
    "            bias = header - segment->p_vaddr;\n"
    "        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)\n"
    "            madvise((void *)((bias + segment->p_vaddr) & ~4095UL),\n"
    "                    segment->p_memsz < HOT_BYTES ? segment->p_memsz : HOT_BYTES,\n"
    "                    MADV_HUGEPAGE);\n"
    "    }\n"
    "}\n";

static char *source(const struct offer_subject *subject)
{
    return text_format(source_format, roundup(subject->hot_bytes, HUGE_PAGE_BYTES) >> 20);
}

// gold cannot start the code on a page of its own.
static bool may_pay(const struct offer_subject *subject)
{
    AUTO_FREE char *setting = file_read_small("/sys/kernel/mm/transparent_hugepage/enabled");
    return subject->hot_bytes >= HUGE_PAGE_BYTES && subject->linker != &linker_gold && setting &&
           !strstr(setting, "[never]");
}

static bool has_taken(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            return segment.p_align >= HUGE_PAGE_BYTES;
    return false;
}

const struct offer offer_huge_pages = {
    .key = "huge-pages",
    .name = "huge pages for the hot code",
    .price = "the file grows by up to 6 MB, and its address is less random.\n"
             "The gain needs a kernel that caches the file in huge pages",
    .arguments = (const char *[]){"-z", "max-page-size=2097152", "-z", "separate-code", NULL},
    .needs_order = true,
    .may_pay = may_pay,
    .has_taken = has_taken,
    .source_suffix = ".hugepages.c",
    .source = source,
};
