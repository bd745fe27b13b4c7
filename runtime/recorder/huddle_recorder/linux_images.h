// linux_images.h: ELF programs and libraries in memory, and their ids.
#pragma once

#include "linux_system.h"

#include <link.h>

LOCAL const uint8_t *build_id_note(const struct image *image, size_t *size)
{
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)image->headers;
    for (size_t i = 0; i < image->header_count; i++, segment++) {
        size_t padding = segment->p_align == 8 ? 7 : 3;
        const uint8_t *notes = (const uint8_t *)(image->bias + segment->p_vaddr);
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(const void *)(notes + at);
            size_t value = (at + sizeof *note + note->n_namesz + padding) & ~padding;
            *size = note->n_descsz;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                same_text((const char *)(note + 1), "GNU"))
                return notes + value;
            at = (value + *size + padding) & ~padding;
        }
    }
    *size = 0;
    return NULL;
}

struct image_search {
    uintptr_t address;
    struct image *image;
};

LOCAL int take_if_holding(struct dl_phdr_info *info, size_t info_size, void *context)
{
    (void)info_size;
    struct image_search *search = (struct image_search *)context;
    struct image *image = search->image;
    image->start = UINTPTR_MAX;
    image->end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            image->start = start < image->start ? start : image->start;
            image->end = end > image->end ? end : image->end;
        }
    }
    if (search->address < image->start || search->address >= image->end)
        return 0;
    image->bias = info->dlpi_addr;
    image->headers = info->dlpi_phdr;
    image->header_count = info->dlpi_phnum;
    image->name = info->dlpi_name ? info->dlpi_name : "";
    image->is_program = !*image->name || (uintptr_t)image->headers == getauxval(AT_PHDR);
    size_t id_size;
    const uint8_t *id = build_id_note(image, &id_size);
    uint32_t crc = crc_of(0, image->headers, image->header_count * sizeof(ElfW(Phdr)));
    image->fingerprint = crc_of(crc_of(crc, id, id_size), image->name, strlen(image->name));
    return 1;
}

LOCAL bool find_image(uintptr_t address, struct image *image)
{
    struct image_search search = {address, image};
    return dl_iterate_phdr(take_if_holding, &search) != 0;
}

// The loader's name for a file may be relative, or empty; the kernel's is neither.
LOCAL bool append_mapped_path(struct text *path, uintptr_t address, struct text *scratch)
{
    struct lines maps;
    lines_open(&maps, "/proc/self/maps");
    for (; !path->size && lines_next(&maps, '\n', scratch); scratch->size = 0) {
        char *rest, *file = strchr(scratch->at, '/');
        if (file && strtoul(scratch->at, &rest, 16) <= address &&
            address < strtoul(rest + 1, NULL, 16))
            append(path, file);
    }
    lines_close(&maps);
    cut_to(scratch, 0);
    const char *deleted = strstr(path->at, " (deleted)");
    if (deleted)
        cut_to(path, (size_t)(deleted - path->at));
    return path->size != 0;
}

// Stands in for a build id. It leaves out the ELF header, which stripping changes.
LOCAL uint32_t crc_of_code(const struct image *image)
{
    uint32_t crc = 0;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)image->headers;
    for (size_t i = 0; i < image->header_count; i++, segment++) {
        size_t skipped = segment->p_offset ? 0 : sizeof(ElfW(Ehdr));
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_flags & PF_R)
            crc = crc_of(crc, (const void *)(image->bias + segment->p_vaddr + skipped),
                         segment->p_filesz - skipped);
    }
    return crc;
}

LOCAL void describe(struct module *module)
{
    const struct image *image = &module->image;
    bool is_in_apk = strstr(image->name, "!/") != NULL; // the kernel knows only the archive
    if (is_in_apk || !append_mapped_path(&module->path, image->start, &module->id))
        append(&module->path, image->is_program ? (const char *)getauxval(AT_EXECFN) : image->name);
    size_t size;
    const uint8_t *id = build_id_note(image, &size);
    for (size_t i = 0; i < size; i++)
        append_number(&module->id, id[i], HEX, 2);
    if (!size) {
        append(&module->id, "crc:");
        append_number(&module->id, crc_of_code(image), HEX, 8);
    }
}
