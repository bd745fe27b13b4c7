#include "link/linkers/linker.h"

#include "base/process/child.h"
#include "base/text.h"

#define LINKER_ADDRESS(name) &linker_##name,
static const struct linker *const linkers[] = {EACH_LINKER(LINKER_ADDRESS)};
static const struct linker *const cross_linkers[] = {EACH_CROSS_LINKER(LINKER_ADDRESS)};

const struct linker *linker_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(linkers); i++)
        for (const struct linker *linker = linkers[i]; linker; linker = linker->gatherer)
            if (text_equal(linker->name, name))
                return linker;
    for (size_t i = 0; i < COUNT_OF(cross_linkers); i++)
        if (text_equal(cross_linkers[i]->name, name))
            return cross_linkers[i];
    return NULL;
}

const struct linker *linker_for(enum platform platform, const struct linker *wanted)
{
    // What was recorded on Linux, or is of no known platform, can order a build for any other.
    if (platform == PLATFORM_ELF)
        return wanted ? wanted : &linker_lld;
    if (wanted && wanted->platform == platform)
        return wanted;
    if (platform == PLATFORM_APPLE) // whose linkers go by these names too
        return !wanted || wanted == &linker_lld || wanted == &linker_gnu_ld ? &linker_ld64 : NULL;
    return !wanted ? &linker_msvc : wanted == &linker_lld ? &linker_lld_link : NULL;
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

char **linker_arguments(const struct linker *linker, const char *linker_order_path)
{
    char **arguments = NULL;
    if (linker->takes_path_apart)
        arrput(arguments, must_strdup(linker->option));
    arrput(arguments,
           text_format("%s%s", linker->takes_path_apart ? "" : linker->option, linker_order_path));
    if (linker->companion)
        arrput(arguments, must_strdup(linker->companion));
    return arguments;
}

char **linker_driver_flags(const struct linker *linker, const char *linker_order_path)
{
    AUTO_STRINGS char **arguments = linker_arguments(linker, linker_order_path);
    if (linker->platform == PLATFORM_WINDOWS) // where builds run the linker themselves
        return TAKE(arguments);
    char **flags = NULL;
    EACH (argument, arguments) {
        if (linker->takes_path_apart && flags && !strchr(*argument, ','))
            text_append(&arrlast(flags), ",%s", *argument);
        else
            linker_add_driver_flag(&flags, *argument);
    }
    return flags;
}

void linker_add_driver_flag(char ***flags, const char *argument)
{
    bool has_comma = strchr(argument, ','); // -Wl would split it
    if (has_comma)
        arrput(*flags, must_strdup("-Xlinker"));
    arrput(*flags, text_format("%s%s", has_comma ? "" : "-Wl,", argument));
}

struct error *linker_link(const struct linker *linker, const struct linker_job *job, int *status)
{
    if (linker->link)
        return linker->link(job, status);
    AUTO_STRINGS char **extra = linker_arguments(linker, job->linker_order_path);
    if (job->data_script_path)
        arrput(extra, text_format("--script=%s", job->data_script_path));
    return link_command_run(job->command, job->command->arguments, extra, job->scratch_folder,
                            status);
}
