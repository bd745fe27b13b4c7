// windows_images.h: programs and DLLs in memory, and their ids.
#pragma once

#include "windows_system.h"

// Offsets from the PE signature, and in a debug directory entry and its CodeView record.
enum {
    PE_SIGNATURE_AT = 0x3c,
    PE_TIME_STAMP = 8,
    PE_IMAGE_SIZE = 80,
    PE_DEBUG_DIRECTORY = sizeof(void *) == 8 ? 184 : 168,
    DEBUG_ENTRY_BYTES = 28,
    DEBUG_TYPE = 12,
    DEBUG_ADDRESS = 20,
    TYPE_CODEVIEW = 2,
    CODEVIEW_RSDS = 0x53445352,
    CODEVIEW_GUID = 4,
    CODEVIEW_AGE = 20,
};

LOCAL uint32_t field(const uint8_t *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

LOCAL const uint8_t *codeview_record(const struct image *image)
{
    const uint8_t *base = (const uint8_t *)image->start;
    const uint8_t *directory = (const uint8_t *)image->headers + PE_DEBUG_DIRECTORY;
    for (uint32_t at = 0; at + DEBUG_ENTRY_BYTES <= field(directory + 4); at += DEBUG_ENTRY_BYTES) {
        const uint8_t *entry = base + field(directory) + at;
        const uint8_t *record = base + field(entry + DEBUG_ADDRESS);
        if (field(entry + DEBUG_TYPE) == TYPE_CODEVIEW && field(record) == CODEVIEW_RSDS)
            return record;
    }
    return NULL;
}

LOCAL bool find_image(uintptr_t address, struct image *image)
{
    void *found;
    const uint8_t *base = (const uint8_t *)RtlPcToFileHeader((void *)address, &found);
    if (!base)
        return false;
    const uint8_t *header = base + field(base + PE_SIGNATURE_AT);
    image->start = image->bias = (uintptr_t)base;
    image->end = image->start + field(header + PE_IMAGE_SIZE);
    image->headers = header;
    image->is_program = base == GetModuleHandleW(NULL);
    const uint8_t *record = codeview_record(image);
    image->fingerprint =
        record ? crc_of(0, record, CODEVIEW_AGE + 4) : crc_of(0, header, PE_DEBUG_DIRECTORY);
    return true;
}

LOCAL void describe(struct module *module)
{
    append_module_path(&module->path, (void *)module->image.start);
    const uint8_t *header = (const uint8_t *)module->image.headers;
    const uint8_t *record = codeview_record(&module->image);
    append(&module->id, record ? "pdb:" : "pe:");
    if (!record) {
        append_number(&module->id, field(header + PE_TIME_STAMP), UPPER_HEX, 8);
        append_number(&module->id, field(header + PE_IMAGE_SIZE), HEX, 1);
        return;
    }
    static const uint8_t guid_order[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int i = 0; i < 16; i++)
        append_number(&module->id, record[CODEVIEW_GUID + guid_order[i]], UPPER_HEX, 2);
    append_number(&module->id, field(record + CODEVIEW_AGE), UPPER_HEX, 1);
}
