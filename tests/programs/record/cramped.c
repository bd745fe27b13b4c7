// Functions with no good place for a patch. Each is called 1,000 times.
#include <stdio.h>

__asm__(
    ".text\n"
    ".macro function name; .globl \\name; .type \\name, @function\n"
    "\\name: .cfi_startproc; .endm\n"
    ".macro done name; .cfi_endproc; .size \\name, . - \\name; .endm\n"
    "function tiny; ret; done tiny\n"
    "function short_tail; jmp tiny; done short_tail\n"
    "function indirect_tail; jmp *%rdi; done indirect_tail\n"
    "function loop_to_entry; dec %edi; jnz loop_to_entry; mov $7, %eax; ret; done loop_to_entry\n"
    "function loop_near_entry; xor %eax, %eax; 1: add %edi, %eax; dec %edi; jnz 1b; ret\n"
    "done loop_near_entry\n"
    "function counted_loop; mov %edi, %ecx; 1: inc %edi; loop 1b; mov %edi, %eax; ret\n"
    "done counted_loop\n"
    "function odd_tail; test $1, %dil; jnz tiny; ret; done odd_tail\n"
    "function stack_tail; mov %rdi, -8(%rsp); jmp *-8(%rsp); done stack_tail\n"
    "function passes_flags; movq $5, -8(%rsp); cmp $3, %edi; jmp takes_flags\n"
    "done passes_flags\n"
    "function takes_flags; setl %al; movzbl %al, %eax; add -8(%rsp), %eax; ret\n"
    "done takes_flags\n"
    "function calls_with_flags; movq $5, -16(%rsp); cmp $3, %edi; call takes_flags; ret\n"
    "done calls_with_flags\n"
    "function keeps_flags; xor %eax, %eax; cmp $3, %edi; call quiet; setl %al; ret\n"
    "done keeps_flags\n"
    "function quiet; mov $1, %ecx; ret; done quiet\n"
    "function own_address; call 1f; 1: pop %rax; ret; done own_address\n"
    "function by_island; push %rax; call *%rdi; pop %rcx; ret; .fill 8, 1, 0x90\n"
    "done by_island\n"
    "function by_eviction; push %rax; call *%rdi; movabs $1, %rax; pop %rcx; ret\n"
    "done by_eviction\n");

void tiny(void), short_tail(void), odd_tail(int);
void indirect_tail(void (*)(void)), stack_tail(void (*)(void)), by_island(void (*)(void));
int by_eviction(void (*)(void)), loop_to_entry(int), loop_near_entry(int), counted_loop(int),
    passes_flags(int);
int calls_with_flags(int), keeps_flags(int);
char *own_address(void);

int main(void)
{
    long sum = 0;
    for (int i = 0; i < 1000; i++) {
        tiny();
        short_tail();
        odd_tail(i);
        indirect_tail(tiny);
        stack_tail(tiny);
        by_island(tiny);
        sum += by_eviction(tiny);
        sum += loop_to_entry(5) + loop_near_entry(9) + counted_loop(4) + passes_flags(i % 6);
        sum += calls_with_flags(i % 6) + keeps_flags(i % 6);
        sum += own_address() - (char *)own_address;
    }
    printf("%ld\n", sum);
    return 0;
}
