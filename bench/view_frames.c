// Makes as many zones as its argument says: in frames, on four threads, six deep, with a plot and
// some allocations.
#include <huddle/huddle.h>

#include <pthread.h>
#include <stdlib.h>

enum {
    THREADS = 4,
    ZONES_PER_FRAME = 1 + 4 + 16 + 64 + 256 + 1024, // on each thread
};

static long frames;

static void work(int depth, unsigned long *dice)
{
    static struct huddle_site sites[6];
    static const char *const names[] = {"frame", "system", "batch", "entity", "component", "step"};
    huddle_scope scope =
        huddle_enter(&sites[depth], depth == 1 ? HUDDLE_MEMORY : HUDDLE_PLAIN, names[depth]);
    *dice = *dice * 6364136223846793005U + 1;
    unsigned long random = *dice >> 33;
    if (depth == 2)
        HUDDLE_ALLOC(dice, random % 50000);
    for (int i = 0; depth < 5 && i < 4; i++)
        work(depth + 1, dice);
    for (unsigned long left = random % 200; left > 0; left--)
        __asm__ volatile("");
    if (depth == 2)
        HUDDLE_FREE(dice);
    huddle_leave(scope);
}

static void *run(void *is_main)
{
    unsigned long dice = 1;
    for (long frame = 0; frame < frames; frame++) {
        work(0, &dice);
        if (is_main) {
            HUDDLE_FRAME();
            HUDDLE_PLOT("entities", dice >> 54);
        }
    }
    return NULL;
}

int main(int argc, char **argv)
{
    frames = argc > 1 ? strtol(argv[1], NULL, 10) / THREADS / ZONES_PER_FRAME + 1 : 1;
    pthread_t others[THREADS - 1];
    for (int i = 0; i < THREADS - 1; i++)
        pthread_create(&others[i], NULL, run, NULL);
    run(&frames);
    for (int i = 0; i < THREADS - 1; i++)
        pthread_join(others[i], NULL);
    return 0;
}
