// Assembly that is hard on anything that patches functions.
#include <stdio.h>

__asm__(".text\n"
        ".macro function name; .globl \\name; .type \\name, @function; \\name:; .endm\n"
        "function one_byte; ret; .size one_byte, 1\n"
        "function whole; xor %edi, %edi; lea 40(%rdi), %eax; ret; .size whole, . - whole\n"
        "function into_whole; mov $2, %edi; jmp whole + 2; .size into_whole, . - into_whole\n"
        ".globl table; table: .long 0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5\n"
        "function mistyped; .long 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xc3c3c3c3\n"
        ".size mistyped, 16\n"
        "function reads_as_code; .fill 15, 1, 0x50; .byte 0xc3; .size reads_as_code, 16\n");

void one_byte(void);
int whole(void), into_whole(void);
extern const unsigned char table[];

int main(void)
{
    one_byte();
    printf("%d\n", into_whole());
    printf("%d\n", whole());
    unsigned checksum = 0;
    for (int i = 0; i < 48; i++)
        checksum = checksum * 31 + table[i];
    printf("%x\n", checksum);
    return 0;
}
