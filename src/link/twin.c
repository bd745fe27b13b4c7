#include "link/twin.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#include <fcntl.h>

static const char link_name[] = "twins";

struct error *twins_ask_for(const char *folder, const char *job_folder)
{
    AUTO_FREE char *link = path_join(job_folder, link_name);
    return symlink(folder, link) == 0 ? NULL : error_errno("cannot write to %s", job_folder);
}

char *twins_wanted_in(const char *job_folder)
{
    AUTO_FREE char *link = path_join(job_folder, link_name);
    return realpath(link, NULL);
}

struct error *twin_keep(const char *output, const char *folder, char **twin)
{
    static int count; // a shim links again if functions were renamed
    *twin = text_format("%s/%d-%d", folder, getpid(), count++);
    return file_copy(output, *twin);
}

// Linkers hash the symbols into the build id, which is among the notes.
static bool copy_notes(const struct elf_file *from, const struct elf_file *to, int fd)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(to->elf, i, &segment); i++) {
        const uint8_t *notes = segment.p_type == PT_NOTE
                                   ? elf_file_bytes(from, segment.p_vaddr, segment.p_filesz)
                                   : NULL;
        if (notes && pwrite(fd, notes, segment.p_filesz, (off_t)segment.p_offset) < 0)
            return false;
    }
    return true;
}

struct error *twin_pair_with(const char *twin, const char *stripped)
{
    CLEANUP(elf_file) struct elf_file whole = {0};
    CLEANUP(elf_file) struct elf_file shipped = {0};
    TRY(elf_file_open(twin, &whole));
    TRY(elf_file_open(stripped, &shipped));
    if (elf_file_code_hash(&whole) != elf_file_code_hash(&shipped)) {
        unlink(twin);
        return NULL;
    }
    AUTO_CLOSE int fd = open(twin, O_WRONLY | O_CLOEXEC);
    return copy_notes(&shipped, &whole, fd) ? NULL : error_errno("cannot write %s", twin);
}
