#include "link/unstripped_link.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "symbols/search/debug_file.h"

static const char link_name[] = "twins";

struct error *unstripped_links_ask_for(const char *folder, const char *job_folder)
{
    AUTO_FREE char *link = path_join(job_folder, link_name);
    return symlink(folder, link) == 0 ? NULL : error_errno("cannot write to %s", job_folder);
}

char *unstripped_links_wanted_in(const char *job_folder)
{
    AUTO_FREE char *link = path_join(job_folder, link_name);
    return realpath(link, NULL);
}

struct error *unstripped_link_keep(const char *output, const char *folder)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(output, &file));
    AUTO_FREE char *name = unstripped_link_name(&file);
    AUTO_FREE char *unstripped_link = path_join(folder, name);
    return file_copy(output, unstripped_link);
}

struct error *unstripped_link_open(const char *output, const char *folder, struct elf_file *out)
{
    TRY(elf_file_open(output, out));
    AUTO_FREE char *name = folder ? unstripped_link_name(out) : NULL;
    AUTO_FREE char *path = name ? path_join(folder, name) : NULL;
    if (!path || !path_is_file(path))
        return NULL;
    elf_file_cleanup(out);
    return elf_file_open(path, out);
}
