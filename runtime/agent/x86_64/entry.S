// SPDX-License-Identifier: 0BSD
// Where huddle's stubs enter the agent. Each call has its return, as a shadow stack demands.
#define RED_ZONE 128

.macro save registers:vararg
.irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
.endr
.endm

.macro restore registers:vararg
.irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
.endr
.endm

.macro save_flags
    pushfq
    .cfi_adjust_cfa_offset 8
    cld
.endm

.macro restore_flags
    popfq
    .cfi_adjust_cfa_offset -8
.endm

    .section .header, "a" // a struct agent_header
    .long first_call - ., system_call - . + 4, find_frame - . + 8, state - . + 12

    .text
// Called by a gate with its area in %rdi. On the stack are the %rdi that the gate has saved, and the
// return address into a thunk. Nothing changes.
first_call:
    .cfi_startproc
    save_flags
    save rax, rcx, rdx, rsi, r8, r9, r10, r11
    lea 88(%rsp), %rsi
    call on_first_call
    restore r11, r10, r9, r8, rsi, rdx, rcx, rax
    restore_flags
    ret
    .cfi_endproc

// Called from beyond the red zone, ahead of a `syscall`. Leaves %rcx zero if that is still to be
// done, and otherwise its result in %rax.
system_call:
    .cfi_startproc
    save_flags
    save r9, r8, r10, rdx, rsi, rdi, rax
    mov %rsp, %rdi
    lea 8(%rsp), %rsi
    call on_system_call
    movzbl %al, %ecx
    restore rax, rdi, rsi, rdx, r10, r8, r9
    restore_flags
    ret $RED_ZONE
    .cfi_endproc

// Takes the arguments of _Unwind_Find_FDE, and keeps them.
find_frame:
    .cfi_startproc
    save rdi, rsi
    call on_find_frame
    restore rsi, rdi
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
