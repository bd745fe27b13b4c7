// Every kind of call. The functions that count have t_ in their names. Built with -DLIBRARY, this
// is the library that the rest uses.
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#define KEEP extern "C" __attribute__((noinline))
using callback = int (*)(int);
KEEP int t_exported(int n);
KEEP int t_pointed_at(int n);
KEEP int t_calls_back(callback f, int n);
KEEP int t_jumps_back(callback f, int n);

#ifdef LIBRARY
static volatile int library_state;

int t_exported(int n)
{
    return library_state += n;
}

int t_pointed_at(int n)
{
    return library_state -= n;
}

int t_calls_back(callback f, int n)
{
    return f(n) + t_exported(1);
}

int t_jumps_back(callback f, int n)
{
    return f(n);
}
#else
static volatile int state;
static jmp_buf escape;

KEEP void t_empty()
{
    __asm__ volatile("");
}

KEEP int t_leaf(int n)
{
    return state += n;
}

KEEP int t_other_leaf(int n)
{
    return state -= n;
}

KEEP int t_tail(int n)
{
    return t_leaf(n + 1);
}

KEEP int t_tail_of_tail(int n)
{
    return t_tail(n);
}

KEEP int t_conditional_tail(int n)
{
    return n % 3 ? t_leaf(n) : n;
}

KEEP int t_tail_to_library(int n)
{
    return t_exported(n);
}

KEEP int t_calls_at_once(callback f)
{
    return f(1) + 1;
}

KEEP int t_recursive(int n)
{
    if (n > 1)
        state += t_recursive(n - 1) * t_recursive(n - 2);
    return state;
}

KEEP int t_switch(int n)
{
    switch (n % 7) {
    case 0:
        return t_leaf(3);
    case 1:
        state = 4;
        [[fallthrough]];
    case 2:
        return t_other_leaf(n);
    case 3:
        return t_tail(9) + 1;
    case 4:
        return state;
    case 5:
        t_empty();
    }
    return 0;
}

struct shape {
    virtual int t_area(int n) = 0;
};

template <int sides> struct polygon : shape {
    __attribute__((noinline)) int t_area(int n) override
    {
        return t_leaf(n) * sides;
    }
};

KEEP int t_virtual_tail(shape *s, int n)
{
    return s->t_area(n);
}

KEEP int t_compare(const void *a, const void *b)
{
    return t_other_leaf(0) * 0 + *static_cast<const int *>(a) - *static_cast<const int *>(b);
}

KEEP void t_handler(int number)
{
    state += t_leaf(number);
}

static void (*volatile thrower)(int) = [](int n) { throw n; };

KEEP int t_throws(int n)
{
    thrower(n);
    return state;
}

static void (*volatile jumper)(jmp_buf, int) = longjmp;

KEEP int t_leaps()
{
    jumper(escape, 1);
    return state;
}

KEEP int t_leap_and_catch(int n)
{
    if (setjmp(escape) == 0)
        t_leaps();
    try {
        return t_throws(n);
    } catch (int caught) {
        return t_leaf(caught) + 1;
    }
}

int main()
{
    static polygon<3> triangle;
    static polygon<4> square;
    shape *volatile shapes[] = {&triangle, &square, &square};
    volatile callback callbacks[] = {t_leaf, t_tail, t_pointed_at, t_other_leaf};
    signal(SIGUSR1, t_handler);
    unsigned sum = t_recursive(9);
    for (int i = 0; i < 1000; i++) {
        t_empty();
        sum += t_leaf(i) + t_tail_of_tail(i) + t_conditional_tail(i) + t_tail_to_library(i);
        sum += callbacks[i % 4](i) + t_calls_at_once(callbacks[i % 3]) + t_switch(i);
        sum += shapes[i % 3]->t_area(i) + t_virtual_tail(shapes[i % 2], i);
        sum += t_calls_back(callbacks[i % 2], i) + t_jumps_back(callbacks[i % 4], i);
        if (i % 100 == 0)
            sum += t_leap_and_catch(i) + raise(SIGUSR1);
        state = 0;
    }
    int numbers[] = {5, 3, 8, 1, 9, 2};
    qsort(numbers, 6, sizeof *numbers, t_compare);
    printf("%u %d\n", sum, numbers[0]);
}
#endif
