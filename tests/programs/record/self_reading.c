// Reads its own code in the way that -D names, and prints what comes of it.
#include "../step.h"

#include <stdio.h>
#include <sys/mman.h>

STEP(after)

KEEP int triple(int number)
{
    return number * 3 + 1000;
}

KEEP unsigned sum_of(const unsigned char *bytes, size_t size)
{
    unsigned sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * 131 + bytes[i];
    return sum;
}

int main(int argc, char **argv)
{
    (void)argv;
#if defined(COPY) || defined(COPY_SOME)
    void *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#ifdef COPY
    memcpy(page, (void *)triple, 64);
#else
    memcpy(page, (void *)triple, 64 * (size_t)argc);
#endif
    printf("%d\n", ((int (*)(int))page)(argc));
#elif defined(SUM)
    printf("%u\n", sum_of((const unsigned char *)triple, 16 * (size_t)argc));
#elif defined(PEEK)
    printf("%u\n", *(const volatile unsigned char *)triple);
#elif defined(WHOLE)
    extern const unsigned char etext[];
    const unsigned char *volatile end = etext;
    printf("%u\n", sum_of(end - 256, 256));
#else
    int (*volatile pointer)(int) = triple;
    printf("%d\n", pointer(argc));
#endif
    printf("%d\n", triple(argc));
    after();
}
