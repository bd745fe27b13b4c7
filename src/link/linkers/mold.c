// mold has no option for an order, but keeps each input section whole. So the user's objects are
// first merged into one, GNU ld gathers its ordered code into one section, and mold links that.
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"
#include "link/linkers/linkage.h"
#include "link/linkers/linker.h"

#include <errno.h>
#include <string.h>

static struct error *cannot_prelink(const struct linker_job *job, const char *reason)
{
    return error_hint(
        error_new("cannot order %s: mold takes no order, and %s", job->command->output, reason),
        "link this module with lld instead: -fuse-ld=lld");
}

// Merging binds the objects' references to each other early, which these options would not have.
static const char *obstacle(const struct linker_job *job)
{
    EACH (input, job->command->inputs)
        if (object_scan(input->path, NULL, NULL) == INPUT_LTO)
            return "with LTO there is no code yet to put in order for it";
    if (link_command_has(job->command, "wrap") || link_command_has(job->command, "defsym") ||
        link_command_has(job->command, "exclude-libs") ||
        link_command_has(job->command, "start-lib"))
        return "merging its inputs first would defeat --wrap, --defsym, --exclude-libs or "
               "--start-lib";
    return NULL;
}

bool mold_leaves_runtime(const char *path)
{
    const char *name = path_name(path);
    // What Rust has in reserve would otherwise take the place of libgcc's and libm's functions.
    if (text_starts_with(name, "libcompiler_builtins-"))
        return true;
    // Merging libstdc++.a crashes mold 1.10.
    return path_is_system(path) && (text_starts_with(name, "libgcc") ||
                                    TEXT_IS_ANY(name, "libc.a", "libc_nonshared.a", "libstdc++.a"));
}

static bool is_merged(const struct link_input *input)
{
    AUTO_FREE char *path = path_resolve(input->path);
    const char *name = path_name(path);
    bool is_glue = strstr(name, "crt1.o") || text_starts_with(name, "crtbegin") ||
                   text_starts_with(name, "crtend") || TEXT_IS_ANY(name, "crti.o", "crtn.o");
    return !is_glue && !mold_leaves_runtime(path) && object_scan(path, NULL, NULL) != INPUT_OTHER;
}

// mold merges, since which archive members it takes, and in what order their constructors run,
// differ from linker to linker.
static struct error *merge(const struct linker_job *job, char *merged)
{
    AUTO_ARRAY char **arguments = NULL;
    arrput(arguments, job->command->arguments[0]);
    EACH (input, job->command->inputs) {
        if (!is_merged(input))
            continue;
        arrput(arguments, input->is_whole_archive ? "--whole-archive" : "--no-whole-archive");
        arrput(arguments, input->path);
    }
    AUTO_ARRAY char **options = NULL;
    arrput(options, "-r");
    arrput(options, "-o");
    arrput(options, merged);
    if (!link_command_has(job->command, "shared"))
        arrput(options, "--undefined=main"); // as the start-up code would ask
    EACH (symbol, job->command->wanted_symbols) {
        arrput(options, "-u");
        arrput(options, (char *)*symbol);
    }
    int status;
    TRY(link_command_run(job->command, arguments, options, job->scratch_folder, &status));
    return status == 0 ? NULL : cannot_prelink(job, "it could not merge its inputs");
}

// Under `mold -run`, mold starts in place of any program that is called ld.bfd.
static struct error *find_gnu_ld(const struct linker_job *job, char **alias)
{
    AUTO_FREE char *found = NULL;
    if (!succeeded(program_find("ld.bfd", &found)))
        return cannot_prelink(job,
                              "GNU ld (ld.bfd), which would put its inputs in order, is missing");
    AUTO_FREE char *path = path_resolve(found);
    *alias = path_join(job->scratch_folder, "gnu-ld");
    if (symlink(path, *alias) != 0 && errno != EEXIST)
        return cannot_prelink(job, "there is no room to put its inputs in order");
    return NULL;
}

static struct error *prelink(const struct linker_job *job, char *ordered)
{
    AUTO_FREE char *gnu_ld = NULL;
    TRY(find_gnu_ld(job, &gnu_ld));
    AUTO_FREE char *merged = text_format("%s/merged-%d.o", job->scratch_folder, getpid());
    TRY(merge(job, merged));

    char *script = (char *)job->linker_order_path;
    char *argv[] = {gnu_ld,  "-r", "--force-group-allocation", "-T", script, merged, "-o",
                    ordered, NULL};
    int status;
    TRY(child_run(&(struct child_plan){.argv = argv}, &status));
    unlink(merged);
    return status == 0 ? NULL
                       : cannot_prelink(job, "GNU ld could not put the merged inputs in order");
}

// The merged object takes the first input's place. Archives stay, for what later inputs need.
static char **arguments_with(const struct linker_job *job, char *merged)
{
    char *const *original = job->command->arguments;
    char **arguments = NULL;
    size_t next = 0;
    EACH (input, job->command->inputs) {
        if (!is_merged(input))
            continue;
        while (next < input->argument)
            arrput(arguments, original[next++]);
        if (merged)
            arrput(arguments, TAKE(merged));
        if (input->is_whole_archive || object_scan(input->path, NULL, NULL) == INPUT_OBJECT)
            next += input->argument_count;
    }
    while (next < arrlenu(original))
        arrput(arguments, original[next++]);
    return arguments;
}

static struct error *link_merged(const struct linker_job *job, int *status)
{
    AUTO_FREE char *merged = text_format("%s/ordered-%d.o", job->scratch_folder, getpid());
    TRY(prelink(job, merged));
    AUTO_ARRAY char **arguments = arguments_with(job, merged);
    TRY(link_command_run(job->command, arguments, NULL, job->scratch_folder, status));
    unlink(merged);
    return *status == 0 ? NULL : cannot_prelink(job, "it could not link the merged inputs");
}

// The merge sees no shared library, so it can take other members of an archive than the link does.
static struct error *link_through_prelink(const struct linker_job *job, int *status)
{
    const char *reason = obstacle(job);
    if (reason)
        return cannot_prelink(job, reason);
    TRY(link_command_run_as_it_is(job->command, job->scratch_folder, status));
    if (*status != 0)
        return NULL;
    CLEANUP(linkage) struct linkage before = linkage_of(job->command->output);
    const char *list_path = job->command->dependency_file;
    AUTO_FREE char *true_inputs = list_path ? file_read_small(list_path) : NULL;
    TRY(link_merged(job, status));
    if (true_inputs)
        TRY(file_write(list_path, true_inputs, strlen(true_inputs)));
    CLEANUP(linkage) struct linkage after = linkage_of(job->command->output);
    AUTO_FREE char *change = linkage_change(&before, &after);
    AUTO_FREE char *clause =
        change ? text_format("merging its inputs first would %s", change) : NULL;
    return clause ? cannot_prelink(job, clause) : NULL;
}

const struct linker linker_mold = {
    .name = "mold",
    .banner = "mold ",
    .extension = ".ld",
    .write = gnu_ld_write_sections,
    .link = link_through_prelink,
};
