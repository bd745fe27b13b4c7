// module.h: a file whose code a recorded program has mapped.
#pragma once

#include "base/array.h"
#include "symbols/binary.h"
#include "symbols/elf/unwind.h"

#include <elfutils/libdw.h>
#include <sys/stat.h>

// A function's first byte.
struct site {
    uint64_t address; // at link time
    uint32_t function;
    uint8_t original; // learnt when first armed; until then the breakpoint itself
    bool is_watched;  // rather than only a mark
    bool is_due;      // for a breakpoint, wherever the module is mapped from now on
    bool was_called;
    bool was_busy; // some thread was inside the function as the window opened
    bool starts_window, ends_run;
};

struct code_segment {
    uint64_t address, offset, size;
};

struct module {
    char *path;
    struct stat identity;
    bool is_own;                             // the user's, or asked for
    struct elf_file file;                    // open if the mode has a use for it
    struct code_segment *segments;           // array
    struct site *sites;                      // array, by address
    struct code_range restartable_sequences; // their descriptors
    size_t distrusted;                       // symbols that get no site, as they may be data

    // Each is made when first needed.
    struct binary *binary;
    Dwarf_CFI *frames;
    struct name_map *exports;
    int64_t profile_index;       // -1 until one of its functions is recorded
    uint32_t *profile_functions; // each one's index there, plus 1; the last is for unknown code
};

void module_free(struct module *module);

// The function whose code holds a link-time address, or NULL.
const struct function *module_function_around(const struct module *module, uint64_t address);
struct site *module_site_at(const struct module *module, uint64_t address); // or NULL
// Whether arriving at that address is a call that is counted.
bool module_counts_entry(const struct module *module, uint64_t address);

// The unwind rules at an address, or NULL. The caller frees them.
Dwarf_Frame *module_frame_at(struct module *module, uint64_t address);
// The pointer that the PLT entry at an address jumps through, or 0.
uint64_t module_import_slot(const struct module *module, uint64_t address);
// The name of the function that the PLT entry at an address leads to, or NULL.
const char *module_import_at(const struct module *module, uint64_t address);

// The address of the function that it exports under a name, or 0.
uint64_t module_export_named(struct module *module, const char *name);

// The length of f in a function named f.cold or f.cold.1; otherwise 0.
size_t cold_part_stem(const struct function *function);
