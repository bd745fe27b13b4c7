#include "record/zones/allocator_hooks.h"

#include "base/bytes.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "record/modules/libraries.h"
#include "record/zones/hook_writer.h"

#include <fnmatch.h>

static const struct entry_point {
    const char *pattern;
    enum hook_kind kind;
    bool is_preloaded;
} entry_points[] = {
    {"@(m|v|pv)alloc", HOOK_MALLOC, true},
    {"calloc", HOOK_CALLOC, true},
    {"@(memalign|aligned_alloc)", HOOK_MEMALIGN, true},
    {"posix_memalign", HOOK_POSIX_MEMALIGN, true},
    {"realloc", HOOK_REALLOC, true},
    {"reallocarray", HOOK_REALLOCARRAY, true},
    {"free?(_sized|_aligned_sized)", HOOK_FREE, true},
    {"mallocx", HOOK_MALLOC},
    {"rallocx", HOOK_REALLOC},
    {"@(dallocx|sdallocx|cfree)", HOOK_FREE},
    {"_Zn[wa]m?(St11align_val_t)?(RKSt9nothrow_t)", HOOK_MALLOC}, // new, but for placement
    {"_Zd[la]Pv?(m)?(St11align_val_t)?(RKSt9nothrow_t)", HOOK_FREE},
};

bool module_has_allocator(const struct module *module)
{
    const char *name = path_name(module->path);
    return !text_starts_with(name, "libc.so") && !text_starts_with(name, "libc-2.") &&
           !text_starts_with(name, "ld-") &&
           (file_defines(&module->file, SHT_DYNSYM, "malloc") ||
            file_defines(&module->file, SHT_SYMTAB, "malloc")) &&
           !file_defines(&module->file, SHT_DYNSYM, "__interceptor_malloc");
}

static const struct entry_point *entry_point_of(const struct function *function, bool is_replaced)
{
    for (size_t i = 0; i < COUNT_OF(entry_points); i++)
        for (uint32_t j = 0; j < function->name_count; j++)
            if (!(is_replaced && entry_points[i].is_preloaded) &&
                fnmatch(entry_points[i].pattern, function->names[j], FNM_EXTMATCH) == 0)
                return &entry_points[i];
    return NULL;
}

void allocator_hooks_write(struct module *module, uint8_t **out)
{
    bool is_replaced = !loader_of(&module->file) && module_export_named(module, "malloc");
    AUTO_ARRAY uint8_t *hooks = NULL;
    EACH (function, module->binary->functions) {
        const struct entry_point *entry = entry_point_of(function, is_replaced);
        if (!entry)
            continue;
        struct hook head = {.kind = entry->kind, .keeps_to_abi = is_replaced};
        snprintf(head.name, sizeof head.name, "%s", function->names[0]);
        if (!succeeded(hook_write(module, function, head, &hooks))) {
            warn("%s in %s cannot be patched, so the memory that its allocator maps counts in "
                 "place of its blocks",
                 head.name, path_short(module->path));
            return;
        }
    }
    write_bytes(out, hooks, arrlenu(hooks));
}
