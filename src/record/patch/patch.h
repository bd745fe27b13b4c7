// patch.h: one function's code as it is while its calls are counted, and the stubs for that.
#pragma once

#include "record/patch/detour.h"

// A place in a stub that counts.
struct probe {
    uint32_t site;     // as the table has it
    uint32_t function; // in the module
    uint32_t offset;   // of the end of a tail call; 0 for the entry
    uint64_t target;   // of a direct tail call
};

struct relocation {
    uint64_t from, to;
};

struct patch {
    uint64_t start;
    uint8_t *original, *patched; // arrays, up to the last byte that differs
    uint64_t entry;              // the stub for the entry, or 0
    bool has_tail_calls, takes_flags;
    struct relocation *moved;   // array: each instruction in a detour, and its stand-in
    struct relocation *traps;   // array: breakpoints, and the stubs that they lead to
    struct relocation *islands; // array: likewise
    uint32_t *companions;       // array: functions that have to be patched along with it
};

// Where stubs are going.
struct stub_writer {
    struct code code;
    uint64_t routines;
    struct probe **probes; // array, by site
};

// Appends the stubs to the writer. False if the function cannot be patched.
bool patch_make(const struct disassembly *disasm, uint32_t function, bool has_entry,
                struct stub_writer *writer, struct patch *out);
void patch_cleanup(struct patch *patch);

uint64_t relocated(const struct relocation *relocations, uint64_t address); // or 0
