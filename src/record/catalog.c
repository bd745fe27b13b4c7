#include "record/catalog.h"

#include "base/array.h"
#include "base/child.h"
#include "base/file.h"
#include "base/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "record/cpu.h"
#include "record/trust.h"
#include "symbols/demangle.h"

#include <fnmatch.h>
#include <limits.h>

void selection_cleanup(struct selection *selection)
{
    arrfree(selection->modules);
    arrfree(selection->excluded);
    arrfree(selection->symbols);
}

// `libz` and `libz.so.1` both name libz.so.1.2.13.
static bool pattern_names_module(const char *pattern, const char *path)
{
    const char *rest = text_after(path_name(path), pattern);
    return (rest && (*rest == '.' || *rest == '\0')) || fnmatch(pattern, path_name(path), 0) == 0 ||
           fnmatch(pattern, path, 0) == 0 || path_same_file(pattern, path);
}

static bool is_requested(const struct selection *selection, const char *path)
{
    EACH (pattern, selection->modules)
        if (pattern_names_module(*pattern, path))
            return true;
    return false;
}

static bool is_excluded(const struct selection *selection, const struct function *function)
{
    EACH (pattern, selection->excluded)
        for (uint32_t i = 0; i < function->name_count; i++)
            if (fnmatch(*pattern, function->names[i], 0) == 0)
                return true;
    return false;
}

static bool ends_run(const struct selection *selection, const struct function *function)
{
    for (uint32_t i = 0; selection->until && i < function->name_count; i++)
        if (name_is_meant_by(function->names[i], selection->until))
            return true;
    return false;
}

static bool is_native(const struct elf_file *file)
{
    return file->header.e_machine == cpu_elf_machine && gelf_getclass(file->elf) == ELFCLASS64;
}

static bool is_wanted(const struct catalog *catalog, const char *path, const struct elf_file *file)
{
    if (!path_is_system(path) || is_requested(catalog->selection, path))
        return true;
    GElf_Shdr header;
    return catalog->program && text_equal(path, catalog->program) &&
           (catalog->selection->symbols || elf_section_typed(file->elf, SHT_SYMTAB, &header));
}

static void add_segments(struct module *module, const struct elf_file *file)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++)
        if (header.p_type == PT_LOAD && (header.p_flags & PF_X))
            arrput(module->segments,
                   ((struct code_segment){header.p_vaddr, header.p_offset, header.p_filesz}));
}

static void add_sites(struct catalog *catalog, struct module *module, const struct elf_file *file)
{
    AUTO_FREE bool *trusted = trusted_functions(module->binary, file);
    for (uint32_t i = 0; i < arrlenu(module->binary->functions); i++) {
        const struct function *function = &module->binary->functions[i];
        struct site site = {
            .address = function->start,
            .function = i,
            .original = cpu_breakpoint,
            .ends_run = trusted[i] && ends_run(catalog->selection, function),
        };
        catalog->has_until |= site.ends_run;
        if (site.ends_run ||
            (trusted[i] && catalog->profile && !is_excluded(catalog->selection, function)))
            arrput(module->sites, site);
    }
}

static void watch_if_wanted(struct catalog *catalog, struct module *module, const char *open_path)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if ((!catalog->profile && !catalog->selection->until) ||
        !succeeded(elf_file_open(open_path, &file)) || !is_native(&file) ||
        !is_wanted(catalog, module->path, &file) ||
        !succeeded(binary_load(open_path, catalog->selection->symbols, &module->binary)))
        return;
    add_segments(module, &file);
    add_sites(catalog, module, &file);
}

static bool is_same_build(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           modified_ns(a) == modified_ns(b);
}

// A file that is deleted, or only in memory, still has a name in its /proc link.
static char *true_name(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    char target[PATH_MAX] = "";
    if (readlink(path, target, sizeof target - 1) < 0)
        return must_strdup(path);
    static const char mark[] = " (deleted)";
    return must_strndup(target, strlen(target) - (text_ends_with(target, mark) ? strlen(mark) : 0));
}

struct module *catalog_module(struct catalog *catalog, const char *path)
{
    struct stat identity;
    if (stat(path, &identity) != 0 || !S_ISREG(identity.st_mode))
        return NULL;
    EACH (known, catalog->modules)
        if (is_same_build(&(*known)->identity, &identity))
            return *known;

    struct module *module = must_calloc(1, sizeof *module);
    *module = (struct module){.path = true_name(path), .identity = identity, .profile_index = -1};
    watch_if_wanted(catalog, module, path);
    arrput(catalog->modules, module);
    return module;
}

static bool starts_as_elf(const char *path)
{
    char magic[SELFMAG] = "";
    AUTO_CLOSE int fd = -1;
    return succeeded(file_open(path, &fd)) &&
           (fd_read(fd, magic, sizeof magic) == 0 || memcmp(magic, ELFMAG, SELFMAG) == 0);
}

struct error *catalog_admit_program(struct catalog *catalog, const char *name)
{
    AUTO_FREE char *path = NULL;
    TRY(program_find(name, &path));
    free(catalog->program);
    catalog->program = path_resolve(path);
    if (!catalog->profile || !starts_as_elf(path)) // a script's children are seen as they come
        return NULL;

    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(elf_file_open(path, &file));
    if (!is_native(&file))
        return error_hint(error_new("%s is not an x86-64 program", path),
                          "huddle records x86-64 Linux programs only");
    struct module *module = catalog_module(catalog, path);
    const struct selection *selection = catalog->selection;
    if (!module || !module->binary || selection->allow_stripped || selection->modules)
        return NULL;
    struct error *err = binary_need_symbols(module->binary);
    if (err && selection->symbols)
        text_append(&err->message, ", and %s holds none for this build", selection->symbols[0]);
    return err;
}

void catalog_note_call(struct catalog *catalog, struct module *module, struct site *site,
                       pid_t thread, uint64_t time_ns)
{
    struct profile *profile = catalog->profile;
    if (!profile || site->was_called)
        return;
    site->was_called = true;
    const struct binary *binary = module->binary;
    if (module->profile_index < 0)
        module->profile_index = profile_add_module(
            profile, &(struct profile_module){module->path, binary->id, binary->code_size,
                                              arrlenu(binary->functions)});
    struct first_call call = {.thread = (uint32_t)thread, .time_ns = time_ns};
    call.function = profile_add_function(profile, (uint32_t)module->profile_index,
                                         &binary->functions[site->function]);
    arrput(profile->first_calls, call);
}

void catalog_cleanup(struct catalog *catalog)
{
    EACH (module, catalog->modules) {
        free((*module)->path);
        binary_free((*module)->binary);
        arrfree((*module)->segments);
        arrfree((*module)->sites);
        free(*module);
    }
    arrfree(catalog->modules);
    free(catalog->program);
}

struct error *catalog_until_missed(const struct catalog *catalog)
{
    const char *until = catalog->selection->until;
    if (catalog->has_until)
        return error_hint(error_new("%s was never called", until),
                          "name a function that this run reaches, and that is not inlined");
    return error_hint(error_new("none of the program's modules has a function %s", until),
                      "look the name up with nm -C; for one in a system library, add --module");
}
