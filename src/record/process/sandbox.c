#include "record/process/sandbox.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

void sandbox_cleanup(struct sandbox *sandbox)
{
    EACH (filter, sandbox->filters)
        arrfree(*filter);
    arrfree(sandbox->filters);
}

void sandbox_add(struct sandbox *sandbox, struct address_space *space, uint64_t program)
{
    struct sock_fprog header;
    AUTO_ARRAY struct sock_filter *filter = NULL;
    if (!program || !address_space_read(space, program, &header, sizeof header) ||
        !address_space_read(space, (uintptr_t)header.filter, arraddnptr(filter, header.len),
                            header.len * sizeof *filter)) {
        sandbox->has_unknown = true;
        return;
    }
    EACH (known, sandbox->filters)
        if (arrlen(*known) == header.len && !memcmp(*known, filter, header.len * sizeof *filter))
            return;
    arrput(sandbox->filters, TAKE(filter));
}

static bool is_taken(uint16_t code, uint32_t value, uint32_t operand)
{
    return BPF_OP(code) == BPF_JEQ   ? value == operand
           : BPF_OP(code) == BPF_JGT ? value > operand
           : BPF_OP(code) == BPF_JGE ? value >= operand
                                     : (value & operand) != 0;
}

// It knows the instructions that libseccomp and hand-written filters use. Any other is a refusal.
static uint32_t verdict_of(const struct sock_filter *filter, const struct seccomp_data *data)
{
    uint32_t value = 0;
    for (size_t at = 0; at < arrlenu(filter); at++) {
        struct sock_filter step = filter[at];
        if (step.code == (BPF_LD | BPF_W | BPF_ABS) && step.k <= sizeof *data - sizeof value)
            memcpy(&value, (const uint8_t *)data + step.k, sizeof value);
        else if (step.code == (BPF_ALU | BPF_AND | BPF_K))
            value &= step.k;
        else if (step.code == (BPF_JMP | BPF_JA))
            at += step.k;
        else if (BPF_CLASS(step.code) == BPF_JMP && BPF_SRC(step.code) == BPF_K)
            at += is_taken(step.code, value, step.k) ? step.jt : step.jf;
        else
            return step.code == (BPF_RET | BPF_K) ? step.k : SECCOMP_RET_KILL_PROCESS;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

bool sandbox_allows(const struct sandbox *sandbox, const struct system_call *call)
{
    struct seccomp_data data = {(int)call->number,
                                cpu_elf_machine | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE};
    memcpy(data.args, call->arguments, sizeof data.args);
    EACH (filter, sandbox->filters) {
        uint32_t action = verdict_of(*filter, &data) & SECCOMP_RET_ACTION_FULL;
        if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG)
            return false;
    }
    return !sandbox->has_unknown;
}

bool thread_is_sandboxed(pid_t thread)
{
    static const char filters[] = "Seccomp_filters";
    uint64_t mode = process_status_field(thread, "Seccomp", 10);
    return mode && (mode != process_status_field(getpid(), "Seccomp", 10) ||
                    process_status_field(thread, filters, 10) >
                        process_status_field(getpid(), filters, 10));
}
