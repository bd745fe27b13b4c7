// detour.h: which of a function's instructions give way to a jump to a stub?
//
// The entry needs a detour, and so does each tail call. A jump takes five bytes, so a detour
// often takes its neighbours along, which is safe only if nothing else jumps to them:
//
//     f:  push %rbx          f:  jmp stub        stub:  (count)
//         mov  %rdi, %rbx                               push %rbx
//         test %esi, %esi                               mov  %rdi, %rbx
//     1:  ...                1:  ...                    test %esi, %esi
//                                                       jmp  1
//
// The entry has no choice of neighbours. It may take along the head of a loop, and then each jump
// to that gets a detour too. A call can only end a detour, since it must return to the function.
// With no room for the far jump, a near one goes by way of an island: five bytes close by that
// nothing runs. Failing that, a breakpoint has the tracer do the jumping, which is slow but exact.
#pragma once

#include "record/patch/disassembly.h"

enum detour_kind {
    DETOUR_FAR,
    DETOUR_NEAR,
    DETOUR_TRAP,
};

struct detour {
    size_t first, end; // instructions
    enum detour_kind kind;
    uint64_t island;
};

// An array. A part that is not entered by calls has `has_entry` false; where it is entered is not
// known, so its detours take no neighbours. NULL with `has_entry` means that there is no way.
struct detour *detours_choose(const struct disassembly *disasm, bool has_entry);
