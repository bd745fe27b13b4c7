// Each library that a module names is searched for, mapped, relocated and initialized, with all
// that it names in turn, even if nothing is taken from it.
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"
#include "link/techniques/technique.h"

// The loader is asked, since only it knows which library each symbol comes from.
static size_t count_unused(const struct elf_file *file)
{
    AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", file->fd);
    AUTO_FREE char *path = path_resolve(descriptor);
    AUTO_FREE char *listing =
        child_output((char *[]){"env", "-u", "LD_PRELOAD", "ldd", "--unused", path, NULL});
    size_t count = 0;
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));)
        count += *line == '\t' && strchr(line, '/') && !strstr(line, "/libc.so.") &&
                 !strstr(line, "/ld-linux");
    return count;
}

static struct forecast forecast(const struct technique_subject *subject)
{
    bool has_any = count_unused(subject->file) > 0;
    return (struct forecast){has_any ? NULL : "something is taken from every library",
                             .saves_time = has_any};
}

// With this option rather than a list of libraries, the link still works once one is needed again.
static void edit(struct link_command *command)
{
    link_command_replace(command, "--no-as-needed", "--as-needed");
    link_command_insert(command, command->fixed_count, "--as-needed");
}

static bool has_taken(const struct elf_file *file, const char *own_file)
{
    (void)own_file;
    return count_unused(file) == 0;
}

const struct technique technique_unused_libraries = {
    .name = "unused-libraries",
    .summary = "drops libraries that nothing is taken from",
    .forecast = forecast,
    .price =
        "their constructors no longer run, and dlsym and plug-ins no longer find their symbols",
    .edit = edit,
    .needs_launcher = true,
    .has_taken = has_taken,
};
