// references.h: the addresses that linked code names. Each CPU implements it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct code_span {
    const uint8_t *bytes;
    uint64_t address, size;
    bool is_position_dependent; // so any large constant may be an address
};

// Reports all that looks like a call, a jump or the taking of an address, and so a few things more.
// It decodes nothing, which is far quicker, and cannot lose its way in data.
void cpu_scan_references(struct code_span code,
                         void (*visit)(uint64_t address, bool is_branch, void *context),
                         void *context);
struct direct_branch {
    uint64_t end, target; // addresses
};
// Adds the calls and far jumps among those to an array.
void cpu_list_branches(struct code_span code, struct direct_branch **out);
// Adds to an array the addresses among its operands, but for those of branches.
void cpu_list_operand_addresses(struct code_span code, uint64_t **out);
// The pointer that a PLT stub of LONGEST_PLT_STUB bytes jumps through, or 0.
uint64_t cpu_plt_slot(const uint8_t *stub, uint64_t address);
