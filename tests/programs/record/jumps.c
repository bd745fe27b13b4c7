// Jumps that are easy to take for something else.
#include <stdio.h>

#define KEEP __attribute__((noinline, used))
static volatile int state;

KEEP int target(long n)
{
    return state += (int)n;
}

KEEP int adds_first(long a, long b, int (*f)(long))
{
    return f(a + b);
}

KEEP int relative_labels(const unsigned char *code, int sum)
{
    // NOLINTNEXTLINE(bugprone-narrowing-conversions): the idiom as GCC's manual has it
    static const int offsets[] = {0, &&second - &&first, &&third - &&first, &&last - &&first};
    goto *(&&first + offsets[*code++]);
first:
    sum += 7;
second:
    sum++;
third:
    goto *(&&first + offsets[*code++]); // NOLINT(clang-analyzer-core.*): the code ends in `last`
last:
    return target(sum);
}

KEEP static int chosen(long n)
{
    return state -= (int)n;
}

KEEP static int (*choose(void))(long)
{
    return chosen;
}

int indirect(long n) __attribute__((ifunc("choose")));

KEEP int to_ifunc(long n)
{
    return indirect(n);
}

int main(void)
{
    int (*volatile f)(long) = target;
    const unsigned char *volatile code = (const unsigned char[]){0, 2, 1, 2, 3};
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum += adds_first(i, 2, f) + relative_labels(code + i % 4, i) + to_ifunc(i);
    printf("%d\n", sum);
    return 0;
}
