// Marked-up code with some of everything. `exported N` has N zones on each of two threads instead.
#include <huddle/huddle.h>

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *spin(void *count)
{
    for (long i = 0; i < *(long *)count; i++) {
        HUDDLE_ZONE("spin");
        // speedscope shows no zone of length zero, and some clocks advance in steps of 10 ns.
        for (volatile int turn = 0; turn < 200; turn++)
            continue;
        if (i % 1000 == 0)
            HUDDLE_PLOT("turn", i);
    }
    return NULL;
}

static void *mix(void *unused)
{
    HUDDLE_THREAD_NAME("audio \"1\"");
    HUDDLE_ZONE("mix");
    HUDDLE_LOCK_WAIT("queue");
    HUDDLE_SPAN_END(1);
    usleep(100);
    return unused;
}

static void load(void)
{
    HUDDLE_MEMORY_ZONE("level");
    for (uintptr_t i = 1; i <= 100; i++)
        HUDDLE_ALLOC(i, 1000);
    for (uintptr_t i = 1; i <= 90; i++)
        HUDDLE_FREE(i);
    HUDDLE_MEMORY_ZONE("textures");
    HUDDLE_ALLOC(1000, 50000);
}

static void play(void)
{
    static const double values[] = {0.1, -1e300, NAN, INFINITY, -INFINITY};
    for (int i = 0; i < 5; i++) {
        HUDDLE_FRAME();
        HUDDLE_ZONE("update");
        HUDDLE_PLOT("speed", values[i]);
        HUDDLE_ZONE("a;\"b\" \\ \n\x01 \xff \xc3\xa9");
        usleep(100);
    }
    HUDDLE_MESSAGE("said \"%s\"\t\xfe", "so");
    HUDDLE_FIBER_ENTER(7, "job");
    HUDDLE_ENTER("step");
    HUDDLE_FIBER_LEAVE();
    load();
    HUDDLE_FIBER_ENTER(7, "job");
    HUDDLE_LEAVE();
    HUDDLE_FIBER_LEAVE();
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 1) {
        long count = strtol(argv[1], NULL, 10);
        pthread_create(&thread, NULL, spin, &count);
        spin(&count);
        return pthread_join(thread, NULL);
    }
    HUDDLE_THREAD_NAME("main");
    if (fork() == 0) {
        HUDDLE_ZONE("child");
        return 0;
    }
    wait(NULL);
    HUDDLE_SPAN_BEGIN(1, "request");
    HUDDLE_SPAN_BEGIN(2, "download");
    pthread_create(&thread, NULL, mix, NULL);
    pthread_join(thread, NULL);
    HUDDLE_SPAN_BEGIN(3, "request");
    HUDDLE_SPAN_END(2);
    HUDDLE_SPAN_END(3);
    play();
    printf("%d", getpid());
    HUDDLE_ENTER("never left");
    usleep(100);
    HUDDLE_MESSAGE("bye");
}
