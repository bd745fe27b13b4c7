// recording.h: what all copies of the recorder in a process share.
//
// It is in pages of its own and points into no module, so it outlives any of them.
#pragma once

#include "text.h"

// How copies find it. The number changes with the layout of the structs below.
#define RECORDING_NAME "huddle-recording-2-"

enum {
    ROOT_BITS = 16,
    PATHS_REMEMBERED = 256,
    BLOCK_ENTRIES = 1 << 15,
    BLOCKS = 1 << 16, // for 2^31 entries, so memory runs out first
};

// A program or library as it lies in memory.
struct image {
    uintptr_t start, end;
    uintptr_t bias;       // an address less this is a link-time address, or an RVA
    uint32_t fingerprint; // tells it from another that is loaded there later
    bool is_program;
    const void *headers; // these last only while it is loaded
    size_t header_count;
    const char *name;
};

struct module {
    word is_loaded, has_hooks;
    struct image image;
    struct module *older;
    struct module *first_load; // of the same file: itself, unless it came back at a new address
    uintptr_t number;          // from 1
    struct text path, id;
};

// The calls of one hook from one place, which is 0 unless they are counted. Entries are numbered
// in the order that they were made. They also form a hash trie, which grows by a single atomic
// store, never moves and is never full.
struct entry {
    uintptr_t site, caller;
    struct module *module, *caller_module;
    counter count;
    word children[4];
    word is_ready;
    uint64_t time_ns;
    uint32_t thread;
};

struct recording {
    word is_counting, is_stopped, is_finished, has_settings, lacked_memory;
    word copies; // of the recorder, that are loaded
    word newest_module, entry_count;
    bool is_shared;
    uint32_t process;
    uint64_t start_ns, start_time;
    struct text name, folder, output;
    struct module nowhere;            // for callers in no file
    word own_paths[PATHS_REMEMBERED]; // the CRCs of those that it was written to
    uint32_t crc_table[256];
    word roots[1 << ROOT_BITS], blocks[BLOCKS];
};

static word joined; // the recording, once this copy has found it

LOCAL struct recording *the_recording(void)
{
    return (struct recording *)LOAD(&joined);
}

LOCAL uint32_t crc_of(uint32_t crc, const void *bytes, size_t size)
{
    const uint32_t *table = the_recording()->crc_table;
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ ((const uint8_t *)bytes)[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}
