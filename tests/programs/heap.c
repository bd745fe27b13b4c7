// Uses of the malloc family, chosen by the first argument. With MARKED, each is in a memory zone.
#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef MARKED
#define HUDDLE_DISABLE
#endif
#include <huddle/huddle.h>

static volatile size_t too_much = SIZE_MAX / 2, nothing;

static void free_aligned(void *block, size_t alignment)
{
    assert(block && (uintptr_t)block % alignment == 0);
    free(block);
}

// 11 blocks, of 1,000,000 bytes together.
static void family(void)
{
    HUDDLE_MEMORY_ZONE("app");
    errno = EDOM;
    free_aligned(malloc(10), 16);
    free_aligned(calloc(10, 9), 16);
    free_aligned(aligned_alloc(128, 896), 128);
    free_aligned(memalign(256, 4), 256);
    free_aligned(valloc(9000), 4096);
    free_aligned(pvalloc(20000), 4096);
    void *block;
    assert(posix_memalign(&block, 512, 70000) == 0);
    free_aligned(block, 512);
    block = reallocarray(realloc(NULL, 100000), 1000, 300);
    block = realloc(block, 500000);
    free(malloc(nothing));
    free(NULL);
    assert(errno == EDOM);

    assert(!malloc(too_much) && errno == ENOMEM);
    assert(!calloc(too_much, 4) && !realloc(block, too_much) && !reallocarray(block, too_much, 4));
    assert(posix_memalign(&block, 3, 8) == EINVAL);
    assert(!realloc(block, nothing));
}

static void arena(void)
{
    HUDDLE_MEMORY_ZONE("app");
    char *backing = malloc(4096);
    for (int i = 0; i < 4; i++)
        HUDDLE_POOL_ALLOC_AS(backing, backing + 100 * i, 100, "arena");
    HUDDLE_POOL_RESET(backing);
    free(backing);
}

static void *shelf[4];

// Each round has three blocks, of 6,100 bytes together.
static void *pass_blocks(void *unused)
{
    HUDDLE_MEMORY_ZONE("app");
    for (int i = 0; i < 5000; i++) {
        void *block = realloc(NULL, 100), *fence = malloc(2000);
        assert(!realloc(block, too_much));
        block = realloc(block, 4000);
        free(fence);
        free(__atomic_exchange_n(&shelf[i % 4], block, __ATOMIC_ACQ_REL));
    }
    return unused;
}

static void threads(void)
{
    pthread_t ids[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&ids[i], NULL, pass_blocks, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(ids[i], NULL);
    for (int i = 0; i < 4; i++)
        free(shelf[i]);
}

static void *churn(void *unused)
{
    for (;;)
        free(malloc(1));
    return unused;
}

static void leak(size_t size)
{
    HUDDLE_MEMORY_ZONE("app");
    assert(malloc(size));
}

static void forks(char *program)
{
    pthread_t id;
    pthread_create(&id, NULL, churn, NULL);
    HUDDLE_MEMORY_ZONE("app");
    void *inherited = malloc(1001);
    for (int i = 0; i < 10; i++) {
        if (fork() != 0)
            continue;
        if (i % 2)
            execl(program, program, "execed", NULL);
        free(inherited);
        assert(malloc(1002));
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        assert(status == 0);
    _exit(0);
}

static void leak_in_child(void)
{
    leak(1004);
}

static void before_all(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "early")) {
        pthread_atfork(NULL, NULL, leak_in_child);
        leak(1005);
    }
}
__attribute__((section(".preinit_array"), used)) static void *preinit = (void *)before_all;

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    if (!strcmp(scenario, "family"))
        family();
    if (!strcmp(scenario, "arena"))
        arena();
    if (!strcmp(scenario, "threads"))
        threads();
    if (!strcmp(scenario, "forks"))
        forks(argv[0]);
    if (!strcmp(scenario, "execed"))
        leak(1003);
    if (!strcmp(scenario, "early") && fork() != 0)
        wait(NULL);
    return 0;
}
