// Each library that a module names is searched for, mapped, relocated and initialized, with all
// that it names in turn, even if nothing is taken from it.
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"
#include "link/techniques/technique.h"

// The loader is asked, since only it knows which library each symbol comes from. Gives their file
// names, a line each.
static char *list_unused(const struct elf_file *file)
{
    AUTO_FREE char *descriptor = text_format("/proc/self/fd/%d", file->fd);
    AUTO_FREE char *path = path_resolve(descriptor);
    AUTO_FREE char *listing =
        child_output((char *[]){"env", "-u", "LD_PRELOAD", "ldd", "--unused", path, NULL});
    char *names = must_strdup("");
    for (char *rest = listing, *line; (line = strsep(&rest, "\n"));)
        if (*line == '\t' && strchr(line, '/') && !strstr(line, "/libc.so.") &&
            !strstr(line, "/ld-linux"))
            text_append(&names, "%s\n", path_name(line));
    return names;
}

static struct forecast forecast(const struct technique_subject *subject)
{
    AUTO_FREE char *unused = list_unused(subject->file);
    return (struct forecast){*unused ? NULL : "something is taken from every library",
                             .saves_time = *unused != '\0'};
}

// With this option rather than a list of libraries, the link still works once one is needed again.
static void edit(struct link_command *command)
{
    link_command_replace(command, "--no-as-needed", "--as-needed");
    link_command_insert(command, command->fixed_count, "--as-needed");
}

// A linker keeps a library that only dead code uses. The technique's file lists those.
static struct error *finish(const struct technique_link *link, const char *own_file)
{
    if (!link->training->ran_count)
        return NULL;
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(link->command->output, &file));
    AUTO_FREE char *unused = list_unused(&file);
    AUTO_FREE char *text =
        text_format("# Unused libraries that the linker keeps all the same.\n%s", unused);
    return file_write(own_file, text, strlen(text));
}

static bool has_taken(const struct elf_file *file, const char *own_file)
{
    AUTO_FREE char *unused = list_unused(file);
    AUTO_FREE char *excused = own_file ? file_read_small(own_file) : NULL;
    for (char *rest = unused, *name; (name = strsep(&rest, "\n"));)
        if (!strstr(excused ?: "", name))
            return false;
    return true;
}

const struct technique technique_unused_libraries = {
    .name = "unused-libraries",
    .summary = "drops libraries that nothing is taken from",
    .forecast = forecast,
    .price =
        "their constructors no longer run, and dlsym and plug-ins no longer find their symbols",
    .suffix = ORDER_FILE_STEM ".libraries",
    .edit = edit,
    .finish = finish,
    .needs_launcher = true,
    .has_taken = has_taken,
};
