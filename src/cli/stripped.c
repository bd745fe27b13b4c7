// Where a stripped module's symbols are: in a copy that the build left, or else only at its link.
#include "base/path.h"
#include "base/scratch.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "cli/optimization.h"
#include "link/twin.h"
#include "symbols/debug_file.h"

static bool lacks_symbols(const char *path, char *const *places)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    GElf_Shdr header;
    if (!succeeded(elf_file_open(path, &file)) || elf_section_typed(file.elf, SHT_SYMTAB, &header))
        return false;
    AUTO_FREE char *debug_file = debug_file_for(path, &file, places);
    return !debug_file;
}

// Every later look-up may walk the folder, so it joins the places only if it is of use.
static bool find_symbols_in(struct selection *selection, char *folder, const char *module)
{
    AUTO_ARRAY char **places = NULL;
    arrput(places, folder);
    if (lacks_symbols(module, places))
        return false;
    if (!strings_contain(selection->symbols, folder))
        arrput(selection->symbols, folder);
    return true;
}

// Like the first build, this one gives the originals. It links all the stripped modules, since one
// that is linked again in passing may become another build.
static struct error *link_for_twins(struct optimization *job)
{
    if (!job->twins)
        TRY(scratch_create(&job->twins));
    CLEANUP(relink) struct relink relink = {0};
    TRY(relink_prepare_as_it_is(&relink, job->stripped));
    TRY(twins_ask_for(job->twins, relink.folder));
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    TRY(relink_build(&relink, stash, argv, STDERR_FILENO));
    stash_commit(stash);
    EACH (report, relink.reports)
        if (*report->failure)
            return relink_failure(&relink, &relink.targets[report->target]);
    EACH (module, job->stripped)
        find_symbols_in(&job->timing.run.selection, job->twins, *module);
    return NULL;
}

static struct error *find_symbols(struct optimization *job, char *const *modules)
{
    AUTO_ARRAY char **names = NULL;
    EACH (module, modules) {
        if (find_symbols_in(&job->timing.run.selection, ".", *module)) {
            say("%s is stripped, so its symbols come from a copy below this folder",
                path_short(*module));
            continue;
        }
        arrput(job->stripped, must_strdup(*module));
        arrput(names, (char *)path_short(*module));
    }
    if (!names)
        return NULL;
    AUTO_FREE char *list = text_list(names, 3);
    say("linking again, for the symbols that are stripped from %s: %s", list, job->builds.build);
    return link_for_twins(job);
}

struct error *stripped_prepare_programs(struct optimization *job)
{
    AUTO_STRINGS char **programs = commands_own_programs(job->trainings);
    AUTO_STRINGS char **stripped = NULL;
    EACH (program, programs)
        if (lacks_symbols(*program, job->timing.run.selection.symbols))
            strings_add_once(&stripped, *program);
    TRY(find_symbols(job, stripped));
    const struct selection *selection = &job->timing.run.selection;
    EACH (program, stripped)
        if (!selection->modules && lacks_symbols(*program, selection->symbols))
            return error_hint(
                error_new("%s has no function symbols, and `%s` did not link it with any",
                          path_short(*program), job->builds.build),
                "give --build the command that links it, or point --symbols at its debug file");
    return NULL;
}

// Beside a program that keeps its symbols, a stripped library is most likely somebody else's.
struct error *stripped_prepare_recorded(struct optimization *job, bool *is_stale)
{
    AUTO_STRINGS char **stripped = NULL;
    bool any_has_symbols = false;
    EACH (module, job->profile.modules) {
        if (module->is_foreign || path_is_system(module->path))
            continue;
        if (!lacks_symbols(module->path, job->timing.run.selection.symbols))
            any_has_symbols = true;
        else if (!strings_contain(job->stripped, module->path))
            strings_add_once(&stripped, module->path);
    }
    *is_stale = stripped && (job->stripped || !any_has_symbols);
    return *is_stale ? find_symbols(job, stripped) : NULL;
}
