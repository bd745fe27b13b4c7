// Changes its own code.
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>

__asm__(".text; .globl value; .type value, @function\n"
        "value: .cfi_startproc; mov $1, %eax; ret; .cfi_endproc; .size value, . - value\n");
int value(void);

int main(void)
{
    volatile char *code = (char *)value;
    printf("%d\n", value());
    mprotect((void *)((uintptr_t)code & ~4095UL), ((uintptr_t)code & 4095) + 6,
             PROT_READ | PROT_WRITE | PROT_EXEC);
    for (char i = 2; i < 5; i++) {
        code[1] = i;
        printf("%d\n", value());
    }
    return 0;
}
