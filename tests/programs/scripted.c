// A game on a clock of its own, so that every zone and block has a known place in time.
// It records itself into the first argument. With "crowd" as a second, it also forks, and has a
// crowd of threads and memory zones. With "hang", it forks, begins many spans and hangs.
#include <huddle/huddle.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    US = 1000,
    MS = 1000 * US,
    FRAMES = 40,
    SLOW_FRAME = 25,
    SPIKE_FRAME = 10,
};

static _Atomic uint64_t now;
static uint64_t tick = 100; // until the runtime has measured the clock

// The runtime holds any other clock against this one, so this is the one to replace.
int clock_gettime(clockid_t clock, struct timespec *time)
{
    (void)clock;
    now += tick;
    *time = (struct timespec){(time_t)(now / (1000 * MS)), (long)(now % (1000 * MS))};
    return 0;
}

static void hold(uint64_t block, uint64_t size, uint64_t ns)
{
    HUDDLE_ALLOC(block, size);
    now += ns;
    HUDDLE_FREE(block);
}

static void load(void)
{
    HUDDLE_MEMORY_ZONE("Level");
    HUDDLE_ALLOC(1, 1000000);
    now += MS;
    HUDDLE_MEMORY_ZONE("<b>\"Textures\"\xff");
    HUDDLE_ALLOC(2, 2000000);
    HUDDLE_ALLOC(3, 1000000);
    now += MS;
}

static void update(int frame)
{
    HUDDLE_ZONE("Update");
    now += MS;
    {
        HUDDLE_LOCK_WAIT("World");
        now += frame == SLOW_FRAME ? 40 * MS : 2 * MS;
    }
    HUDDLE_MEMORY_ZONE("Scratch");
    for (int i = 0; i < 100; i++) {
        HUDDLE_ZONE("Particle");
        hold(4, 1000 + i, 50);
        now += 50;
    }
    if (frame == SPIKE_FRAME)
        hold(5, 9000000, 10);
    now += MS;
}

static void *work(void *number)
{
    HUDDLE_THREAD_NAME("Worker <i>%d", *(int *)number);
    HUDDLE_ZONE("Job");
    now += 100 * US;
    return NULL;
}

static void run_workers(int count)
{
    for (int i = 0; i < count; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, &i);
        pthread_join(thread, NULL);
    }
}

static void crowd(void)
{
    run_workers(300);
    for (int i = 0; i < 1500; i++) {
        HUDDLE_ALLOC_AS(100 + i, 1 + i, "Asset %d", i);
        now += US;
    }
    if (fork() == 0) {
        HUDDLE_MEMORY_ZONE("Child");
        now += MS;
        hold(6, 777, MS);
        now += MS;
        return;
    }
    wait(NULL);
}

// The two processes hold the most together when neither is at its own peak.
static void hang(void)
{
    if (fork() == 0) {
        HUDDLE_MEMORY_ZONE("Child");
        now += MS;
        HUDDLE_ALLOC(6, 8000000);
        hold(7, 500000, 0);
        now += 2 * MS;
        return;
    }
    wait(NULL);
    now += 2 * MS;
    HUDDLE_ALLOC_AS(8, 2200000, "Save");
    for (int i = 0; i < 50; i++, now += US)
        HUDDLE_SPAN_BEGIN(i, i ? "Request" : "Render");
    for (int i = 0; i < 50; i++, now += US)
        HUDDLE_SPAN_END(i);
    now += 100 * MS;
    HUDDLE_MESSAGE("\u00c9chec");
}

int main(int argc, char **argv)
{
    if (argc < 2 || huddle_start(argv[1]) != 0)
        return 1;
    tick = 0;
    HUDDLE_THREAD_NAME("Main");
    HUDDLE_SPAN_BEGIN(1, "Loading");
    load();
    run_workers(1);
    HUDDLE_SPAN_END(1);
    HUDDLE_FRAME();
    for (int frame = 0; frame < FRAMES; frame++) {
        HUDDLE_PLOT("Enemies", frame - 10);
        if (frame == SLOW_FRAME)
            HUDDLE_MESSAGE("<img src=x> spawned");
        update(frame);
        HUDDLE_ZONE("Render");
        now += 6 * MS;
        HUDDLE_FRAME();
    }
    HUDDLE_ENTER("Shutdown");
    now += 20 * MS;
    HUDDLE_PLOT("Enemies", 0);
    if (argc > 2)
        (strcmp(argv[2], "hang") == 0 ? hang : crowd)();
    return 0;
}
