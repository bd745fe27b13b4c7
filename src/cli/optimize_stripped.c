// Where a stripped module's symbols are: in a copy that the build left, or else only at its link.
#include "base/path.h"
#include "base/scratch.h"
#include "base/shell.h"
#include "base/terminal.h"
#include "cli/optimize.h"
#include "link/twin.h"
#include "symbols/unwind.h"

static const double most_nameless_percent = 5;

// After `strip -x` there are symbols, but only the unwind tables still know of static functions.
static bool has_many_nameless(const struct binary *binary)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    GElf_Shdr text;
    if (!succeeded(elf_file_open(binary->path, &file)) ||
        !elf_section_named(file.elf, ".text", &text))
        return false;
    AUTO_ARRAY struct code_range *ranges = unwind_ranges(&file);
    size_t nameless = 0;
    EACH (range, ranges)
        nameless += range->start - text.sh_addr < text.sh_size &&
                    !binary_function_holding(binary, range->start);
    return percent(nameless, arrlenu(ranges)) > most_nameless_percent;
}

enum symbols {
    SYMBOLS_NONE,
    SYMBOLS_SOME,
    SYMBOLS_ALL, // or it is a script, which needs none
};

static enum symbols symbols_of(const char *module, char *const *places)
{
    CLEANUP(binary) struct binary *binary = NULL;
    if (!succeeded(binary_load(module, places, &binary)))
        return SYMBOLS_ALL;
    return !binary->has_symbols        ? SYMBOLS_NONE
           : has_many_nameless(binary) ? SYMBOLS_SOME
                                       : SYMBOLS_ALL;
}

// Every later look-up may walk the folder, so it joins the places only if it is of use.
static bool add_place_if_useful(struct selection *selection, char *folder, const char *module)
{
    AUTO_ARRAY char **places = NULL;
    arrput(places, folder);
    if (symbols_of(module, places) <= symbols_of(module, NULL))
        return false;
    if (!strings_contain(selection->symbols, folder))
        arrput(selection->symbols, folder);
    return true;
}

static bool has_a_program(char *const *modules)
{
    EACH (module, modules)
        if (!strstr(path_name(*module), ".so"))
            return true;
    return false;
}

// Only the twins are kept. `bystanders` may be linked in passing, and go back too.
static struct error *link_for_twins(struct optimization *job, char *const *modules,
                                    char *const *bystanders)
{
    CLEANUP(relink)
    struct relink relink = {.removes_nothing = !job->twins && !has_a_program(modules)};
    if (!job->twins)
        TRY(scratch_create(&job->twins));
    TRY(relink_prepare_as_it_is(&relink, modules));
    TRY(twins_ask_for(job->twins, relink.folder));
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    EACH (module, bystanders)
        if (!strings_contain(modules, *module))
            TRY(stash_copy(stash, *module));

    AUTO_ARRAY char **names = NULL;
    EACH (module, modules)
        arrput(names, (char *)path_short(*module));
    AUTO_FREE char *list = text_list(names, 3);
    say("building again, for the symbols that are stripped from %s: %s", list, job->builds.build);
    AUTO_STRINGS char **argv = shell_arguments(job->builds.build);
    TRY(relink_build(&relink, stash, argv, STDERR_FILENO));
    EACH (report, relink.reports)
        if (*report->failure)
            return error_hint(error_new("%s", report->failure), "%s", report->hint);
    return NULL;
}

struct recovery {
    bool found_any, took_build;
};

static struct error *recover_symbols(struct optimization *job, char *const *modules,
                                     char *const *bystanders, struct recovery *out)
{
    struct selection *selection = &job->timing.run.selection;
    AUTO_ARRAY char **left = NULL;
    EACH (module, modules) {
        if (symbols_of(*module, selection->symbols) == SYMBOLS_ALL)
            continue;
        if (!add_place_if_useful(selection, ".", *module)) {
            arrput(left, *module);
            continue;
        }
        say("%s is stripped, so its symbols come from a copy below this folder",
            path_short(*module));
        out->found_any = true;
    }
    if (!left)
        return NULL;
    out->took_build = true;
    TRY(link_for_twins(job, left, bystanders));
    EACH (module, left)
        out->found_any |= add_place_if_useful(selection, job->twins, *module);
    if (!strings_contain(selection->symbols, job->twins))
        scratch_cleanup(&job->twins);
    return NULL;
}

struct error *stripped_prepare_programs(struct optimization *job)
{
    const struct selection *selection = &job->timing.run.selection;
    AUTO_STRINGS char **programs = commands_own_programs(job->trainings);
    struct recovery recovery = {0};
    TRY(recover_symbols(job, programs, programs, &recovery));
    if (!recovery.took_build || selection->modules) // those may be all that the user wants ordered
        return NULL;
    EACH (program, programs)
        if (symbols_of(*program, selection->symbols) == SYMBOLS_NONE)
            return error_hint(
                error_new("%s has no function symbols, and `%s` does not link the same code",
                          path_short(*program), job->builds.build),
                "give --build the very command that made it, or point --symbols at its debug file");
    return NULL;
}

struct error *stripped_prepare_recorded(struct optimization *job, bool *is_stale)
{
    AUTO_STRINGS char **all = commands_own_programs(job->trainings);
    AUTO_ARRAY char **unseen = NULL;
    EACH (module, job->profile.modules) {
        if (module->is_foreign || path_is_system(module->path) ||
            strings_contain(all, module->path))
            continue;
        arrput(all, must_strdup(module->path));
        arrput(unseen, arrlast(all));
    }
    struct recovery recovery = {0};
    TRY(recover_symbols(job, unseen, all, &recovery));
    *is_stale = recovery.found_any;
    return NULL;
}
