#include "record/cpu.h"

#include "base/bytes.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum {
    CODE_SEGMENT_64 = 0x33,
    RED_ZONE = 128,
    RESTART_UNLESS_HANDLED = 514, // the kernel's ERESTARTNOHAND
    CALL_REL32 = 0xe8,
    JUMP_REL32 = 0xe9,
    BRANCH_SIZE = 5,
};

#define REGISTER(name) offsetof(struct user, regs.name)

const uint8_t cpu_breakpoint = 0xcc;
const uint16_t cpu_elf_machine = EM_X86_64;

bool cpu_trap_address(pid_t thread, uint64_t *address)
{
    errno = 0;
    *address = (uint64_t)ptrace(PTRACE_PEEKUSER, thread, REGISTER(rip), 0) - 1;
    return errno == 0;
}

void cpu_jump(pid_t thread, uint64_t address)
{
    ptrace(PTRACE_POKEUSER, thread, REGISTER(rip), address);
}

bool cpu_read_system_call(pid_t thread, struct system_call *out)
{
    struct user_regs_struct regs;
    if (ptrace(PTRACE_GETREGS, thread, 0, &regs) != 0)
        return false;
    *out = (struct system_call){
        .number = regs.cs == CODE_SEGMENT_64 ? (long)regs.orig_rax : -1,
        .arguments = {regs.rdi, regs.rsi, regs.rdx, regs.r10, regs.r8, regs.r9},
        .result = (int64_t)regs.rax,
    };
    return true;
}

void cpu_restart_interrupted_call(pid_t thread)
{
    struct system_call call;
    if (cpu_read_system_call(thread, &call) && call.result == -EINTR && call.number >= 0 &&
        call.number != SYS_close && call.number != SYS_connect) // those two had an effect
        ptrace(PTRACE_POKEUSER, thread, REGISTER(rax), -(long)RESTART_UNLESS_HANDLED);
}

uint64_t cpu_scratch_address(pid_t thread, size_t size)
{
    uint64_t top = (uint64_t)ptrace(PTRACE_PEEKUSER, thread, REGISTER(rsp), 0);
    return (top - RED_ZONE - size) & ~(uint64_t)15;
}

const void *cpu_find_system_call_instruction(const void *code, size_t size)
{
    return memmem(code, size, "\x0f\x05", 2);
}

bool cpu_inject_system_call(pid_t thread, uint64_t instruction, const struct system_call *call,
                            bool (*run)(pid_t thread))
{
    struct user_regs_struct saved;
    if (ptrace(PTRACE_GETREGS, thread, 0, &saved) != 0)
        return false;
    struct user_regs_struct regs = saved;
    regs.rip = instruction;
    regs.orig_rax = UINT64_MAX; // or the kernel would restart the call that the thread was in
    regs.rax = (uint64_t)call->number;
    regs.rdi = call->arguments[0];
    regs.rsi = call->arguments[1];
    regs.rdx = call->arguments[2];
    regs.r10 = call->arguments[3];
    regs.r8 = call->arguments[4];
    regs.r9 = call->arguments[5];
    return ptrace(PTRACE_SETREGS, thread, 0, &regs) == 0 && run(thread) &&
           ptrace(PTRACE_SETREGS, thread, 0, &saved) == 0;
}

// Data decodes to instructions that no compiler emits.
static bool is_outlandish(const ZydisDecodedInstruction *instruction, const uint8_t *bytes)
{
    bool is_zeros = instruction->length == 2 && bytes[0] == 0 && bytes[1] == 0;
    bool is_privileged = (instruction->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) &&
                         instruction->mnemonic != ZYDIS_MNEMONIC_HLT;
    return is_zeros || is_privileged || instruction->meta.category == ZYDIS_CATEGORY_IO ||
           instruction->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
           instruction->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
}

static bool can_end_function(const ZydisDecodedInstruction *instruction)
{
    ZydisInstructionCategory category = instruction->meta.category;
    return category == ZYDIS_CATEGORY_RET || category == ZYDIS_CATEGORY_UNCOND_BR ||
           category == ZYDIS_CATEGORY_CALL || instruction->mnemonic == ZYDIS_MNEMONIC_UD2 ||
           instruction->mnemonic == ZYDIS_MNEMONIC_HLT;
}

bool cpu_looks_like_code(const uint8_t *bytes, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    bool has_ended = false;
    ZydisDecodedInstruction instruction;
    for (size_t at = 0; at < size; at += instruction.length) {
        ZyanStatus status =
            ZydisDecoderDecodeInstruction(&decoder, NULL, bytes + at, size - at, &instruction);
        if (!ZYAN_SUCCESS(status) || is_outlandish(&instruction, bytes + at))
            return false;
        if (instruction.mnemonic != ZYDIS_MNEMONIC_NOP && bytes[at] != cpu_breakpoint) // padding
            has_ended = can_end_function(&instruction);
    }
    return has_ended;
}

void cpu_scan_branch_targets(const uint8_t *code, size_t size, uint64_t address,
                             void (*visit)(uint64_t target, void *context), void *context)
{
    for (size_t at = 0; at + BRANCH_SIZE <= size; at++) {
        if (code[at] != CALL_REL32 && code[at] != JUMP_REL32)
            continue;
        struct reader operand = reader_over(code + at + 1, 4);
        visit(address + at + BRANCH_SIZE + (uint64_t)read_int(&operand, 4), context);
    }
}
