#include "link/twin.h"

#include "base/file.h"
#include "base/path.h"
#include "symbols/debug_file.h"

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

struct error *twin_keep(const char *output, const char *folder)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(output, &file));
    AUTO_FREE char *name = twin_name(&file);
    AUTO_FREE char *twin = path_join(folder, name);
    return file_copy(output, twin);
}
