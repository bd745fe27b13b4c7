#include "record/heap.h"

#include "base/path.h"
#include "base/preload.h"
#include "base/text.h"
#include "symbols/elf_file.h"

#include <sys/xattr.h>

static const char library_name[] = "libhuddle-heap.so";

static bool gains_rights(const char *program)
{
    struct stat info;
    return (stat(program, &info) == 0 && info.st_mode & (S_ISUID | S_ISGID)) ||
           getxattr(program, "security.capability", NULL, 0) > 0;
}

static bool has_loader(const struct elf_file *file)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static bool is_like_huddle(const struct elf_file *file)
{
    CLEANUP(elf_file) struct elf_file self = {0};
    return !succeeded(elf_file_open("/proc/self/exe", &self)) ||
           (file->header.e_machine == self.header.e_machine &&
            gelf_getclass(file->elf) == gelf_getclass(self.elf));
}

static bool exports(const struct elf_file *file, const char *name)
{
    for (struct symbol_cursor at = symbol_cursor_over(file->elf, SHT_DYNSYM);
         symbol_cursor_next(&at);)
        if (text_equal(at.name, name))
            return true;
    return false;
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
    return exports(file, "__interceptor_malloc");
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
    if (!is_like_huddle(&file))
        return error_hint(error_new("it is for another kind of CPU than huddle"),
                          "build it for the same one");
    if (!has_loader(&file))
        return error_hint(error_new("it is linked statically, so nothing can be preloaded into it"),
                          "link it without -static, or report its blocks with <huddle/new.h> or "
                          "HUDDLE_ALLOC and record with --mode zones alone");
    if (has_sanitizer(&file))
        return error_hint(error_new("it has a sanitizer, which replaces malloc"),
                          "build it without -fsanitize");
    if (exports(&file, "malloc"))
        return error_hint(error_new("it has a malloc of its own, which no library can replace"),
                          "link its allocator as a shared library, or report its blocks with "
                          "HUDDLE_ALLOC and record with --mode zones alone");
    return NULL;
}

struct error *heap_prepare(const struct zones_plan *plan, const char *folder, char ***environment)
{
    TRY(check_program(plan->program), "cannot follow the heap of %s", path_short(plan->program));
    AUTO_FREE char *library = NULL;
    TRY(preload_find(library_name, &library));
    // A link is the second choice: a process that outlives the recording would miss it.
    AUTO_FREE char *link = preload_path_fits(library) ? NULL : path_join(folder, library_name);
    if (link && symlink(library, link) != 0)
        return error_errno("cannot write to %s", folder);
    preload_add(environment, link ? link : library);
    return NULL;
}
