// The routines that translated code uses. The tracer copies them into the traced program.
#include "arch/trace_table.h"

#define RED_ZONE 128
#define MAYBE_LOCK .byte 0x3e // a prefix that does nothing, until there is a second thread

.macro save
    push %rax
    push %rcx
    push %rdx
    lahf
    seto %al
.endm

.macro restore
    add $127, %al // overflows if seto saw an overflow
    sahf
    pop %rdx
    pop %rcx
    pop %rax
.endm

    .section .rodata
    .balign 64
    .globl trace_routines, trace_routines_end, trace_count, trace_count_lock, trace_burst_over
    .globl trace_route, trace_route_lock, trace_route_missing
trace_routines:
.Ltable: .quad 0

// Called with the edge's number on the stack.
    .balign 16
trace_count:
    save
    mov 32(%rsp), %ecx
    mov .Ltable(%rip), %rdx
trace_count_lock:
    MAYBE_LOCK
    incq TRACE_COUNTERS(%rdx, %rcx, 8)
    decq TRACE_BUDGET(%rdx)
    js 1f
    restore
    ret $RED_ZONE + 8
1:  restore
trace_burst_over:
    int3

// Jumped to with the edge's number and the target on the stack.
    .balign 16
trace_route:
    save
    imul $ROUTE_HASH, 24(%rsp), %ecx
    add 32(%rsp), %ecx
    imul $ROUTE_HASH, %ecx, %ecx
    shr $32 - ROUTE_BITS, %ecx
    shl $5, %ecx
    push %rsi
1:  mov .Ltable(%rip), %rdx
    lea TRACE_ROUTES(%rdx, %rcx), %rdx
    mov ROUTE_TARGET(%rdx), %rsi
    test %rsi, %rsi
    jz 3f
    add $ROUTE_SIZE, %ecx
    and $(ROUTE_SIZE << ROUTE_BITS) - 1, %ecx
    cmp 40(%rsp), %rsi
    jne 1b
    mov ROUTE_EDGE(%rdx), %rsi
    cmp 32(%rsp), %rsi
    jne 1b
trace_route_lock:
    MAYBE_LOCK
    incq ROUTE_COUNT(%rdx)
    mov ROUTE_TRANSLATION(%rdx), %rsi
    mov %rsi, 40(%rsp)
    pop %rsi
    restore
    lea TRACE_FRAME(%rsp), %rsp
    jmp *8 - TRACE_FRAME(%rsp) // no signal can come between: the tracer holds them back
3:  pop %rsi
    restore
trace_route_missing:
    int3
trace_routines_end:

    .section .note.GNU-stack, "", @progbits
