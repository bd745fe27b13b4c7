#include "record/zones/memory_zones.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "record/modules/inlining.h"
#include "record/modules/libraries.h"
#include "record/zones/allocator_hooks.h"
#include "record/zones/hook_writer.h"
#include "symbols/demangle.h"
#include "symbols/load.h"

#include <dirent.h>

// A name means its functions in the user's own modules, or else in the others.
enum rank {
    RANK_OWN,   // the program, its libraries, and what the command line names
    RANK_OTHER, // the system's libraries, and those nearby that it might load
};

struct candidate {
    struct module *module;
    enum rank rank;
};

struct hooked {
    const struct function *function;
    const char *name;
};

struct search {
    const struct zones_plan *plan;
    struct candidate *candidates; // array, with the program first
    struct hooked *hooked;        // array
    uint8_t *hooks;               // array
};

static void search_cleanup(struct search *search)
{
    EACH (candidate, search->candidates)
        module_free(candidate->module);
    arrfree(search->candidates);
    arrfree(search->hooked);
    arrfree(search->hooks);
}

// False if it is no module, or is known already.
static bool add_candidate(struct search *search, const char *path, enum rank rank)
{
    struct elf_file file = {0};
    if (!path_is_file(path) || !succeeded(elf_file_open(path, &file)))
        return false;
    struct module *module = must_calloc(1, sizeof *module);
    *module = (struct module){path_resolve(path), .file = file};
    GElf_Shdr text;
    bool is_wanted = file_is_native(&file) && // and no mere debug file
                     !(elf_section_named(file.elf, ".text", &text) && text.sh_type == SHT_NOBITS);
    EACH (known, search->candidates)
        is_wanted &= !path_same_file(known->module->path, path);
    if (is_wanted)
        arrput(search->candidates, ((struct candidate){module, rank}));
    else
        module_free(module);
    return is_wanted;
}

static void add_with_libraries(struct search *search, const char *path)
{
    AUTO_STRINGS char **libraries =
        add_candidate(search, path, RANK_OWN) ? libraries_needed_by(path) : NULL;
    EACH (library, libraries)
        add_candidate(search, *library, path_is_system(*library) ? RANK_OTHER : RANK_OWN);
}

static void add_if_library(const char *path, const struct stat *info, void *search)
{
    (void)info;
    if (path_is_library(path))
        add_candidate(search, path, RANK_OWN);
}

static void add_neighbours(struct search *search, const char *folder)
{
    AUTO_FREE char *resolved = path_resolve(folder);
    DIR *listing = path_is_system(resolved) ? NULL : opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        if (path_is_library(path))
            add_candidate(search, path, RANK_OTHER);
    }
    if (listing)
        closedir(listing);
}

static void gather_candidates(struct search *search, char *const *argv)
{
    add_with_libraries(search, search->plan->program);
    for (char *const *argument = argv + 1; *argument; argument++)
        add_with_libraries(search, *argument);
    EACH (place, search->plan->symbols->paths) {
        add_with_libraries(search, *place);
        if (path_is_folder(*place))
            folder_walk(*place, add_if_library, search);
    }
    if (!search->plan->memory_zones)
        return;
    AUTO_FREE char *program = path_resolve(search->plan->program);
    AUTO_FREE char *folder = path_folder(program);
    add_neighbours(search, folder);
    add_neighbours(search, ".");
}

static struct function *functions_of(const struct search *search, struct module *module)
{
    if (!module->binary)
        (void)succeeded(binary_load(module->path, search->plan->symbols, &module->binary));
    return module->binary ? module->binary->functions : NULL;
}

static bool is_meant(const struct function *function, const char *wanted, uint32_t *kind)
{
    for (uint32_t i = 0; i < function->name_count && !cold_part_stem(function); i++) {
        const char *name = function->names[i], *part = strstr(name, ".part.");
        AUTO_FREE char *whole = part ? text_format("%.*s", (int)(part - name), name) : NULL;
        *kind = part ? HOOK_PART : HOOK_FUNCTION;
        if (name_is_meant_by(name, wanted) || (whole && name_is_meant_by(whole, wanted)))
            return true;
    }
    return false;
}

static struct error *add_hook(struct search *search, struct module *module,
                              const struct function *function, struct hook head, const char *name)
{
    EACH (hooked, search->hooked)
        if (hooked->function == function)
            return error_hint(error_new("%s and %s are the same code", hooked->name, name),
                              "name only one of them");
    snprintf(head.name, sizeof head.name, "%s", name);
    AUTO_FREE char *plain = demangle(function->names[0]);
    TRY(error_hint(hook_write(module, function, head, &search->hooks),
                   "name a function that calls it, or mark it up with HUDDLE_MEMORY_ZONE"),
        "cannot patch %s in %s", plain, path_short(module->path));
    arrput(search->hooked, ((struct hooked){function, name}));
    return NULL;
}

static const char inlining_hint[] =
    "name a function that calls it, or give it __attribute__((noinline))";

// One name can mean many functions, and it is enough that one of them can be patched.
struct outcome {
    size_t hooked;
    struct error *failure; // the first
    bool is_inlined_too;
};

static void hook_in_module(struct search *search, struct module *module, uint32_t zone,
                           struct outcome *outcome)
{
    const char *name = search->plan->memory_zones[zone];
    bool is_system = path_is_system(module->path) && module != search->candidates->module;
    struct function *functions = functions_of(search, module);
    EACH (function, functions) {
        struct hook head = {.zone = zone};
        if ((is_system && function->source) || !is_meant(function, name, &head.kind))
            continue;
        struct error *err = add_hook(search, module, function, head, name);
        if (!err && !outcome->hooked++)
            outcome->is_inlined_too =
                module_has_inlined(module, search->plan->symbols->paths, name, function);
        if (outcome->failure)
            error_free(err);
        else
            outcome->failure = err;
    }
}

static struct error *explain_absence(const struct search *search, const char *name)
{
    EACH (candidate, search->candidates)
        if (candidate->rank == RANK_OWN &&
            module_has_inlined(candidate->module, search->plan->symbols->paths, name, NULL))
            return error_hint(error_new("%s is inlined everywhere in %s", name,
                                        path_short(candidate->module->path)),
                              "%s", inlining_hint);
    const struct module *first = search->candidates ? search->candidates->module : NULL;
    if (first && first->binary && !path_is_system(first->path))
        TRY(binary_need_symbols(first->binary), "cannot find %s", name);
    return error_hint(error_new("there is no function %s in %s or its libraries", name,
                                path_short(search->plan->program)),
                      "check the name with `nm -C`: it may be inlined everywhere. If it is in a "
                      "plug-in or a child process, name that file with --symbols");
}

static struct error *hook_zone(struct search *search, uint32_t zone)
{
    const char *name = search->plan->memory_zones[zone];
    struct outcome outcome = {0};
    for (enum rank rank = RANK_OWN; rank <= RANK_OTHER && !outcome.hooked && !outcome.failure;
         rank++)
        EACH (candidate, search->candidates)
            if (candidate->rank == rank)
                hook_in_module(search, candidate->module, zone, &outcome);
    if (!outcome.hooked)
        return outcome.failure ? outcome.failure : explain_absence(search, name);
    if (outcome.failure)
        warn_of(outcome.failure);
    if (outcome.is_inlined_too)
        warn_of(error_hint(error_new("%s is inlined in places, and is no zone there", name), "%s",
                           inlining_hint));
    return NULL;
}

// Without these hooks, a zone that is jumped out of lasts until one around it ends, and a fiber's
// stack in a local variable passes for the thread's own.
static void hook_stack_switches(struct search *search)
{
    static const struct {
        const char *name; // and its aliases
        enum hook_kind kind;
    } switches[] = {{"siglongjmp", HOOK_LONG_JUMP},
                    {"__longjmp_chk", HOOK_LONG_JUMP},
                    {"makecontext", HOOK_MAKE_CONTEXT}};
    EACH (candidate, search->candidates) {
        struct module *module = candidate->module;
        if (!text_starts_with(path_name(module->path), "libc.so.6") ||
            !functions_of(search, module))
            continue;
        for (size_t i = 0; i < COUNT_OF(switches); i++) {
            const struct function *function =
                binary_function_at(module->binary, module_export_named(module, switches[i].name));
            if (function)
                (void)succeeded(add_hook(search, module, function,
                                         (struct hook){.kind = switches[i].kind},
                                         switches[i].name));
        }
    }
}

static bool is_repeated(char *const *names, uint32_t index)
{
    for (uint32_t i = 0; i < index; i++)
        if (text_equal(names[i], names[index]))
            return true;
    return false;
}

struct error *memory_zones_write(const struct zones_plan *plan, char *const *argv, const char *path)
{
    CLEANUP(search) struct search search = {plan};
    gather_candidates(&search, argv);
    for (uint32_t zone = 0; zone < arrlenu(plan->memory_zones); zone++)
        if (!is_repeated(plan->memory_zones, zone))
            TRY(hook_zone(&search, zone));
    if (plan->memory_zones)
        hook_stack_switches(&search);
    EACH (candidate, search.candidates)
        if (module_has_allocator(candidate->module) && functions_of(&search, candidate->module))
            allocator_hooks_write(candidate->module, &search.hooks);
    return search.hooks ? file_write(path, search.hooks, arrlenu(search.hooks)) : NULL;
}
