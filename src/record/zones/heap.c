#include "record/zones/heap.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/preload.h"
#include "base/text.h"
#include "record/modules/libraries.h"
#include "record/zones/memory_zones.h"
#include "zones/format.h"

#include <sys/xattr.h>

static const char library_name[] = "libhuddle-heap.so";

static bool gains_rights(const char *program)
{
    struct stat info;
    return (stat(program, &info) == 0 && info.st_mode & (S_ISUID | S_ISGID)) ||
           getxattr(program, "security.capability", NULL, 0) > 0;
}

// Those that replace malloc are linked into the program, or are a library that it needs.
static bool has_sanitizer(const struct elf_file *file)
{
    static const char *const libraries[] = {
        "libasan.",         "libtsan.",         "liblsan.",          "libhwasan.",
        "libclang_rt.asan", "libclang_rt.tsan", "libclang_rt.hwasan"};
    GElf_Shdr header;
    Elf_Data *entries = elf_getdata(elf_section_typed(file->elf, SHT_DYNAMIC, &header), NULL);
    GElf_Dyn entry;
    for (int i = 0; entries && gelf_getdyn(entries, i, &entry); i++) {
        const char *needed = entry.d_tag == DT_NEEDED
                                 ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val)
                                 : NULL;
        for (size_t j = 0; needed && j < COUNT_OF(libraries); j++)
            if (text_starts_with(path_name(needed), libraries[j]))
                return true;
    }
    return file_defines(file, SHT_SYMTAB, "__interceptor_malloc");
}

static struct error *check_program(const char *program)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!succeeded(elf_file_open(program, &file))) // a script
        return NULL;
    if (gains_rights(program))
        return error_hint(error_new("it is set-uid, set-gid or has capabilities, so the loader "
                                    "preloads nothing into it"),
                          "record a plain copy of it, as made by `cp`");
    if (!file_is_native(&file))
        return error_hint(error_new("it is for another kind of CPU than huddle"),
                          "build it for the same one");
    if (!loader_of(&file))
        return error_hint(error_new("it is linked statically, so nothing can be preloaded into it"),
                          "link it without -static, or report its blocks with <huddle/new.h> or "
                          "HUDDLE_ALLOC and record with --mode zones alone");
    if (!text_starts_with(path_name(loader_of(&file)), "ld-linux"))
        return error_hint(error_new("its loader, %s, is not glibc's", loader_of(&file)),
                          "build it for glibc");
    if (has_sanitizer(&file))
        return error_hint(error_new("it has a sanitizer, which replaces malloc"),
                          "build it without -fsanitize");
    if (file_defines(&file, SHT_DYNSYM, "malloc"))
        return error_hint(error_new("it has a malloc of its own, which no library can replace"),
                          "link its allocator as a shared library, or report its blocks with "
                          "HUDDLE_ALLOC and record with --mode zones alone");
    return NULL;
}

// jemalloc, tcmalloc and their like have an operator new that bypasses malloc. That of the C++
// library does not, and wins if it is preloaded. Returns that library, if there is need.
static char *library_with_plain_new(const char *program)
{
    static const char operator_new[] = "_Znwm";
    AUTO_STRINGS char **libraries = libraries_needed_by(program);
    bool is_bypassed = false;
    EACH (library, libraries) {
        CLEANUP(elf_file) struct elf_file file = {0};
        if (!succeeded(elf_file_open(*library, &file)) ||
            !file_defines(&file, SHT_DYNSYM, operator_new))
            continue;
        if (file_defines(&file, SHT_DYNSYM, "malloc"))
            is_bypassed = true;
        else
            return is_bypassed ? TAKE(*library) : NULL;
    }
    return NULL;
}

// A link is the second choice: a process that outlives the recording would miss it.
static struct error *add_to_list(char **list, const char *library, const char *folder)
{
    AUTO_FREE char *link =
        preload_path_fits(library) ? NULL : path_join(folder, path_name(library));
    if (link && symlink(library, link) != 0)
        return error_errno("cannot write to %s", folder);
    text_append(list, "%s%s", *list ? ":" : "", link ? link : library);
    return NULL;
}

struct error *heap_prepare(const struct zones_plan *plan, char *const *argv, const char *folder,
                           char ***environment)
{
    TRY(check_program(plan->program), "cannot follow the heap of %s", path_short(plan->program));
    AUTO_FREE char *library = NULL, *list = NULL;
    TRY(preload_find(library_name, &library));
    TRY(add_to_list(&list, library, folder));
    AUTO_FREE char *plain_new = library_with_plain_new(plan->program);
    EACH (named, plan->symbols->paths)
        if (!plain_new && path_is_file(*named))
            plain_new = library_with_plain_new(*named);
    for (char *const *word = argv + 1; *word && !plain_new; word++) // as after `env` or `taskset`
        if (path_is_file(*word) && access(*word, X_OK) == 0)
            plain_new = library_with_plain_new(*word);
    if (plain_new)
        TRY(add_to_list(&list, plain_new, folder));
    preload_add(environment, list);
    if (!plan->memory_zones)
        return NULL;
    AUTO_FREE char *hooks = path_join(folder, "hooks");
    arrput(*environment, text_format(ZONES_HOOKS_VARIABLE "=%s", hooks));
    return memory_zones_write(plan, argv, hooks);
}
