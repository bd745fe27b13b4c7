// The routines that stubs call. The tracer copies them into the traced program.
#include "record/count_table.h"

#define RED_ZONE 128
#define SAVED 48
#define MAYBE_LOCK .byte 0x3e // a prefix that does nothing, until there is a second thread

// On the stack are the stub's return address, which names the site; the target, if the jump is
// indirect; the red zone; and the program's own return address.
.macro counter name, target_size
    .balign 16
    .globl \name, \name\()_lock
\name:
    push %rax
    push %rcx
    push %rdx
    push %rsi
    push %rdi
    push %r8
    lahf
    seto %al
    mov SAVED(%rsp), %edi
    mov SAVED + 8 + \target_size + RED_ZONE(%rsp), %rsi

    imul $0x3779b1, %edi, %ecx
    add %esi, %ecx
.if \target_size
    add SAVED + 8(%rsp), %ecx
.endif
    imul $0x7feb352d, %ecx, %ecx
    shr $10, %ecx
    mov %rsp, %rdx // threads on different stacks mostly get nodes of their own
    shr $23, %rdx
    and $7, %edx
    add %edx, %ecx
    and .Lhead_mask(%rip), %ecx
    mov .Laddress(%rip), %rdx
    lea TABLE_HEADS(%rdx, %rcx, 4), %r8
    mov (%r8), %ecx

1:  test %ecx, %ecx
    jz 4f
    cmp %rsi, NODE_RETURN_ADDRESS(%rdx, %rcx)
    jne 3f
    cmp %edi, NODE_SITE(%rdx, %rcx)
    jne 3f
.if \target_size
    push %rax
    mov SAVED + 16(%rsp), %rax
    cmp %rax, NODE_TARGET(%rdx, %rcx)
    pop %rax
    jne 3f
.endif
\name\()_lock:
    MAYBE_LOCK
    incq NODE_COUNT(%rdx, %rcx)

2:  add $127, %al // overflows if seto saw an overflow
    sahf
    pop %r8
    pop %rdi
    pop %rsi
    pop %rdx
    pop %rcx
    pop %rax
    ret $RED_ZONE + \target_size

3:  mov NODE_NEXT(%rdx, %rcx), %ecx
    jmp 1b

4:  mov TABLE_USED(%rdx), %ecx
    cmp .Lnode_bytes(%rip), %ecx
    jb 5f
    lock incq TABLE_DROPPED(%rdx)
    jmp 2b

5:  push %rax
    mov $NODE_SIZE, %ecx
    lock xadd %ecx, TABLE_USED(%rdx)
    add .Lfirst_node(%rip), %ecx
    mov %rsi, NODE_RETURN_ADDRESS(%rdx, %rcx)
    mov %edi, NODE_SITE(%rdx, %rcx)
.if \target_size
    mov SAVED + 16(%rsp), %rax
    mov %rax, NODE_TARGET(%rdx, %rcx)
.endif
    movq $1, NODE_COUNT(%rdx, %rcx) // last, since the tracer reads meanwhile
    mov (%r8), %eax
6:  mov %eax, NODE_NEXT(%rdx, %rcx)
    lock cmpxchg %ecx, (%r8)
    jne 6b
    pop %rax
    jmp 2b
.endm

    .section .rodata
    .balign 64
    .globl count_routines, count_routines_end
count_routines: // opens with a struct count_table
.Laddress:    .quad 0
.Lhead_mask:  .long 0
.Lfirst_node: .long 0
.Lnode_bytes: .long 0, 0
    counter count_passage, 0
    counter count_indirect_jump, 8
count_routines_end:

    .section .note.GNU-stack, "", @progbits
