// Calls through a table, at one site whose targets have shares of 80, 10 and 10%.
#include <stdio.h>
#include <stdlib.h>

#define HANDLER __attribute__((noinline)) unsigned

HANDLER common(unsigned value)
{
    return value * 3 + 1;
}

HANDLER rare(unsigned value)
{
    return value ^ 0x55;
}

HANDLER other(unsigned value)
{
    return value + 7;
}

unsigned (*handlers[10])(unsigned) = {common, common, rare,   common, common,
                                      common, other,  common, common, common};

HANDLER interpret(long steps)
{
    unsigned value = 1;
#pragma GCC unroll 1
    for (long step = 0; step < steps; step++)
        value = handlers[step % 10](value);
    return value;
}

int main(int argc, char **argv)
{
    printf("%u\n", interpret(argc > 1 ? strtol(argv[1], NULL, 10) : 10000));
    return 0;
}
