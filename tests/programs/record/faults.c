// Recovers from faults, and shows that each came from where it should, with the stack in order.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>

__asm__(".text\n"
        ".macro function name; .globl \\name; .type \\name, @function\n"
        "\\name: .cfi_startproc; mov %rsp, stack(%rip); nop; .endm\n"
        ".macro done name; ret; .cfi_endproc; .size \\name, . - \\name; .endm\n"
        "function loads; mov (%rdi), %eax; done loads\n"
        "function calls_through; call *(%rdi); done calls_through\n"
        "function calls; call *%rdi; done calls\n"
        "function divides; div %edi; done divides\n"
        "function is_illegal; ud2; done is_illegal\n");
void loads(long), calls_through(long), calls(long), divides(long), is_illegal(long);

long stack;
static long function;
static sigjmp_buf escape;

static void on_fault(int number, siginfo_t *info, void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    printf("%d %lld %lld %d\n", number, registers[REG_RIP] ? registers[REG_RIP] - function : -1,
           registers[REG_RSP] - stack, (long)info->si_addr == registers[REG_RIP]);
    siglongjmp(escape, 1);
}

int main(void)
{
    static const int signals[] = {SIGSEGV, SIGFPE, SIGILL};
    static void (*const functions[])(long) = {loads, calls_through, calls, divides, is_illegal};
    for (int i = 0; i < 3; i++)
        sigaction(signals[i], &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO},
                  NULL);
    for (volatile int i = 0; i < 15; i++) {
        function = (long)functions[i % 5];
        if (sigsetjmp(escape, 1) == 0)
            functions[i % 5](0);
    }
    return 0;
}
