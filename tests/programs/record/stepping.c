// Single-steps itself through first and later calls. After each instruction it unwinds, as a
// profiler would, and holds returns to their calls, as a shadow stack would.
#include "../step.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>
#include <unwind.h>

enum {
    TRAP_FLAG = 0x100
};

static uintptr_t shadow_stack[256], depth, way_out;
static int steps, lost, unpaired;
static volatile int is_stepping, sink;

static _Unwind_Reason_Code look_at(struct _Unwind_Context *frame, void *has_arrived)
{
    *(int *)has_arrived |= _Unwind_GetIP(frame) == way_out;
    return _URC_NO_REASON;
}

static void pair_up(const uint8_t *last, const greg_t *registers)
{
    if (last[0] == 0x0f && last[1] == 0x05) // no trap follows a system call
        last += 2;
    while (*last == 0x3e || *last == 0xf2 || *last == 0xf3 || (*last & 0xf0) == 0x40)
        last++;
    if (*last == 0xe8 || (*last == 0xff && (last[1] & 0x38) == 0x10))
        shadow_stack[depth++ % 256] = *(const uintptr_t *)registers[REG_RSP];
    else if ((*last == 0xc3 || *last == 0xc2) && depth)
        unpaired += shadow_stack[--depth % 256] != (uintptr_t)registers[REG_RIP];
}

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    static uint8_t last[15]; // a copy, as a guard is gone once it has run
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    pair_up(last, registers);
    memcpy(last, (const void *)registers[REG_RIP], 6);
    int has_arrived = 0;
    _Unwind_Backtrace(look_at, &has_arrived);
    lost += !has_arrived;
    steps++;
    registers[REG_EFL] = (registers[REG_EFL] & ~TRAP_FLAG) | (is_stepping ? TRAP_FLAG : 0);
}

KEEP void empty(void)
{
    __asm__ volatile("");
}

KEEP void leaf(void)
{
    sink = sink * 3 + 1;
}

KEEP void calls_at_once(void)
{
    leaf();
    sink++;
}

KEEP void jumps_on(void (*next)(void))
{
    next();
}

KEEP void work(void)
{
    way_out = (uintptr_t)__builtin_return_address(0);
    is_stepping = 1;
    __asm__ volatile("int3");
    for (int i = 0; i < 3; i++) {
        empty();
        calls_at_once();
        jumps_on(leaf);
        jumps_on(calls_at_once);
    }
    is_stepping = 0;
    sink++;
}

int main(void)
{
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    work();
    printf("%s, %d lost, %d unpaired\n", steps > 50 ? "stepped" : "stuck", lost, unpaired);
}
