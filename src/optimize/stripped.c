#include "optimize/stripped.h"

#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/shell.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/relink.h"
#include "link/unstripped_link.h"
#include "symbols/elf/unwind.h"
#include "symbols/load.h"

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

static enum symbols symbols_of(const char *module, char **paths)
{
    CLEANUP(binary) struct binary *binary = NULL;
    if (!succeeded(binary_load(module, &(struct symbol_search){paths}, &binary)))
        return SYMBOLS_ALL;
    return !binary->has_symbols        ? SYMBOLS_NONE
           : has_many_nameless(binary) ? SYMBOLS_SOME
                                       : SYMBOLS_ALL;
}

// Every later look-up may walk the folder, so it joins the paths only if it is of use.
static bool add_place_if_useful(struct record_options *options, char *folder, const char *module)
{
    AUTO_ARRAY char **paths = NULL;
    arrput(paths, folder);
    if (symbols_of(module, paths) <= symbols_of(module, NULL))
        return false;
    if (!strings_contain(options->symbols.paths, folder))
        arrput(options->symbols.paths, folder);
    return true;
}

static bool has_a_program(char *const *modules)
{
    EACH (module, modules)
        if (!path_is_library(*module))
            return true;
    return false;
}

struct symbol_link {
    const char *build;
    const char *folder;
    char *const *modules;    // arrays: those whose symbols are wanted;
    char *const *bystanders; // and others that may be linked in passing, and go back too
    bool removes_nothing;
};

// Only the symbols are kept.
static struct error *link_for_symbols(void *context)
{
    const struct symbol_link *link = context;
    CLEANUP(relink) struct relink relink = {.removes_nothing = link->removes_nothing};
    TRY(relink_prepare_as_it_is(&relink, link->modules));
    TRY(unstripped_links_ask_for(link->folder, relink.folder));
    CLEANUP(stash) struct stash *stash = NULL;
    TRY(stash_open(&stash));
    EACH (module, link->bystanders)
        if (!strings_contain(link->modules, *module))
            TRY(stash_copy(stash, *module));

    AUTO_ARRAY char **names = NULL;
    EACH (module, link->modules)
        arrput(names, (char *)path_short(*module));
    AUTO_FREE char *list = text_list(names, 3);
    say("building again, for the symbols that are stripped from %s: %s", list, link->build);
    AUTO_STRINGS char **argv = shell_arguments(link->build);
    TRY(relink_build(&relink, stash, argv, STDERR_FILENO));
    EACH (report, relink.reports)
        if (*report->failure)
            return error_hint(error_new("%s", report->failure), "%s", report->hint);
    return NULL;
}

struct recovery {
    bool found_any, took_build;
};

static struct error *recover_symbols(const struct optimize_request *request,
                                     struct original_build *original, char *const *modules,
                                     char *const *bystanders, struct recovery *out)
{
    struct record_options *options = &request->run->record_options;
    AUTO_ARRAY char **left = NULL;
    EACH (module, modules) {
        if (symbols_of(*module, options->symbols.paths) == SYMBOLS_ALL)
            continue;
        if (!add_place_if_useful(options, ".", *module)) {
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
    bool removes_nothing = !original->symbols && !has_a_program(left);
    if (!original->symbols)
        TRY(scratch_create(&original->symbols));
    struct symbol_link link = {request->build, original->symbols, left, bystanders,
                               removes_nothing};
    TRY(link_for_symbols(&link));
    TRY(source_watch_check(original->sources, link_for_symbols, &link));
    EACH (module, left)
        out->found_any |= add_place_if_useful(options, original->symbols, *module);
    if (!strings_contain(options->symbols.paths, original->symbols))
        scratch_cleanup(&original->symbols);
    return NULL;
}

struct error *stripped_prepare_programs(const struct optimize_request *request,
                                        struct original_build *original)
{
    const struct record_options *options = &request->run->record_options;
    AUTO_STRINGS char **programs = commands_own_programs(request->trainings);
    struct recovery recovery = {0};
    TRY(recover_symbols(request, original, programs, programs, &recovery));
    if (!recovery.took_build || options->modules) // those may be all that the user wants ordered
        return NULL;
    EACH (program, programs)
        if (symbols_of(*program, options->symbols.paths) == SYMBOLS_NONE)
            return error_hint(
                error_new("%s has no function symbols, and `%s` does not link the same code",
                          path_short(*program), request->build),
                "give --build the very command that made it, or point --symbols at its debug file");
    return NULL;
}

struct error *stripped_prepare_recorded(const struct optimize_request *request,
                                        struct original_build *original,
                                        const struct profile *profile, bool *is_stale)
{
    AUTO_STRINGS char **all = commands_own_programs(request->trainings);
    AUTO_ARRAY char **unseen = NULL;
    EACH (module, profile->modules) {
        if (module->is_foreign || path_is_system(module->path) ||
            strings_contain(all, module->path))
            continue;
        arrput(all, must_strdup(module->path));
        arrput(unseen, arrlast(all));
    }
    struct recovery recovery = {0};
    TRY(recover_symbols(request, original, unseen, all, &recovery));
    *is_stale = recovery.found_any;
    return NULL;
}
