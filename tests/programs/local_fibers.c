// Fibers that call a variadic function, on stacks in a local array or, with an argument, on the
// heap.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum {
    FIBERS = 16,
    STACK_BYTES = 32768,
    TURNS = 3,
};
static ucontext_t scheduler, fibers[FIBERS];
static long sum;

__attribute__((noinline, format(printf, 1, 2))) static char *spell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = malloc(64);
    vsnprintf(text, 64, format, arguments);
    va_end(arguments);
    return text;
}

static void run(int number)
{
    volatile long own = number;
    for (int turn = 0; turn < TURNS; turn++) {
        free(spell("%d", number));
        swapcontext(&fibers[number], &scheduler);
        sum += own;
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    char local[FIBERS][STACK_BYTES];
    free(spell("%d", argc));
    for (int i = 0; i < FIBERS; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){argc > 1 ? malloc(STACK_BYTES) : local[i], 0, STACK_BYTES};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))run, 1, i);
    }
    for (int i = 0; i < (TURNS + 1) * FIBERS; i++)
        swapcontext(&scheduler, &fibers[i % FIBERS]);
    printf("%ld\n", sum);
    return 0;
}
