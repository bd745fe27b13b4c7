#include "link/linker.h"

#include "base/child.h"
#include "base/text.h"

#define LINKER_ADDRESS(name) &linker_##name,
static const struct linker *const linkers[] = {EACH_LINKER(LINKER_ADDRESS)};

const struct linker *linker_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(linkers); i++)
        if (text_equal(linkers[i]->name, name))
            return linkers[i];
    return NULL;
}

const struct linker *linker_of_command(const struct link_command *command)
{
    AUTO_ARRAY char **argv = NULL;
    for (size_t i = 0; i < command->fixed_count; i++)
        arrput(argv, command->arguments[i]);
    arrput(argv, "--version");
    arrput(argv, NULL);
    AUTO_FREE char *banner = child_output(argv);
    for (size_t i = 0; banner && i < COUNT_OF(linkers); i++)
        if (strstr(banner, linkers[i]->banner))
            return linkers[i];
    return NULL;
}

char **linker_arguments(const struct linker *linker, const char *form_path)
{
    char **arguments = NULL;
    arrput(arguments, text_format("%s%s", linker->option, form_path));
    if (linker->companion)
        arrput(arguments, must_strdup(linker->companion));
    return arguments;
}

char **linker_driver_flags(const struct linker *linker, const char *form_path)
{
    AUTO_STRINGS char **arguments = linker_arguments(linker, form_path);
    char **flags = NULL;
    EACH (argument, arguments) {
        bool would_split = strchr(*argument, ',');
        if (would_split)
            arrput(flags, must_strdup("-Xlinker"));
        arrput(flags, text_format("%s%s", would_split ? "" : "-Wl,", *argument));
    }
    return flags;
}

struct error *linker_link(const struct linker *linker, const struct linker_job *job, int *status)
{
    if (linker->link)
        return linker->link(job, status);
    AUTO_STRINGS char **extra = linker_arguments(linker, job->form_path);
    return link_command_run(job->command, job->command->arguments, extra, job->scratch_folder,
                            status);
}
