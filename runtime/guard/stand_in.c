// SPDX-License-Identifier: 0BSD
// Changes a symbol's value in the table of the library that defines it. No code is touched.
#include "stand_in.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

// Sanitizers stand in for much of libc too, and crash if that is called before they have started.
extern void __sanitizer_set_report_path(const char *) __attribute__((weak, visibility("default")));

HEAP_THREAD_LOCAL bool huddle_heap_is_inside;

void *huddle_next_function(void **known, const char *name)
{
    if (UNLIKELY(!*known)) {
        bool was_inside = huddle_heap_is_inside;
        huddle_heap_is_inside = true; // dlsym() may allocate
        *known = dlsym(RTLD_NEXT, name);
        huddle_heap_is_inside = was_inside;
    }
    return *known;
}

struct redirection {
    const char *name;
    void *next, *stand_in;
    struct address_range code;
};

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *module, const void *address)
{
    for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
         at++)
        if (at->p_type == PT_LOAD &&
            range_holds((struct address_range){module->dlpi_addr + at->p_vaddr, at->p_memsz},
                        address))
            return at;
    return NULL;
}

// The loader has relocated these, unless they are read-only.
static void *table_of(const struct dl_phdr_info *module, ElfW(Sxword) tag)
{
    for (const ElfW(Phdr) *at = module->dlpi_phdr; at < module->dlpi_phdr + module->dlpi_phnum;
         at++)
        for (const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + at->p_vaddr);
             at->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
            if (entry->d_tag == tag)
                return (void *)(entry->d_un.d_ptr + (at->p_flags & PF_W ? 0 : module->dlpi_addr));
    return NULL;
}

static void set_value(const struct dl_phdr_info *module, ElfW(Addr) * value, void *address)
{
    const ElfW(Phdr) *segment = segment_at(module, value);
    long page = (long)value & -(long)getpagesize();
    long usual = PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) |
                 (segment->p_flags & PF_W ? PROT_WRITE : 0);
    if (huddle_system_call(SYS_mprotect, (long[6]){page, 1, usual | PROT_WRITE}) == 0) {
        *value = (uintptr_t)address - module->dlpi_addr;
        huddle_system_call(SYS_mprotect, (long[6]){page, 1, usual});
    }
}

static int redirect_in(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)size;
    struct redirection *wanted = context;
    const ElfW(Phdr) *code = segment_at(module, wanted->next);
    if (!code)
        return 0;
    wanted->code = (struct address_range){module->dlpi_addr + code->p_vaddr, code->p_memsz};
    const struct {
        uint32_t bucket_count, first_symbol, filter_size, filter_shift;
        ElfW(Addr) filter[];
    } *table = table_of(module, DT_GNU_HASH);
    if (!table)
        return 1;
    ElfW(Sym) *symbols = table_of(module, DT_SYMTAB);
    const char *names = table_of(module, DT_STRTAB);
    const uint32_t *buckets = (const void *)(table->filter + table->filter_size);
    const uint32_t *chains = buckets + table->bucket_count;
    uint32_t hash = 5381;
    for (const char *at = wanted->name; *at; at++)
        hash = hash * 33 + (uint8_t)*at;
    for (uint32_t i = buckets[hash % table->bucket_count]; i;
         i = chains[i - table->first_symbol] & 1 ? 0 : i + 1)
        if (module->dlpi_addr + symbols[i].st_value == (uintptr_t)wanted->next &&
            !strcmp(names + symbols[i].st_name, wanted->name))
            set_value(module, &symbols[i].st_value, wanted->stand_in);
    return 1;
}

struct address_range huddle_redirect(const char *name, void *next, void *stand_in)
{
    struct redirection wanted = {name, next, stand_in};
    if (!__sanitizer_set_report_path)
        dl_iterate_phdr(redirect_in, &wanted);
    return wanted.code;
}
