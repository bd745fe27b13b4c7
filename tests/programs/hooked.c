// Scenes for the portable recorder. The second argument is a path, where a scene needs one.
#include "../../include/huddle/recorder.h"
#include "step.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>

STEP(before)
STEP(after)
STEP(in_child)
STEP(earliest)

#define QUIET(name)           \
    KEEP void name(void)      \
    {                         \
        __asm__ volatile(""); \
    }
QUIET(leaf)
QUIET(in_handler)

// 256 functions, so that threads and signals meet in the middle of first calls.
#define FOUR(DO, name) DO(name##0) DO(name##1) DO(name##2) DO(name##3)
#define SIXTEEN(DO, name) FOUR(DO, name##0) FOUR(DO, name##1) FOUR(DO, name##2) FOUR(DO, name##3)
#define SIXTY_FOUR(DO, name) \
    SIXTEEN(DO, name##0) SIXTEEN(DO, name##1) SIXTEEN(DO, name##2) SIXTEEN(DO, name##3)
#define MANY(DO) SIXTY_FOUR(DO, m0) SIXTY_FOUR(DO, m1) SIXTY_FOUR(DO, m2) SIXTY_FOUR(DO, m3)
#define CALL(name) name();
MANY(QUIET)

static pthread_barrier_t all_ready;
static volatile sig_atomic_t signals;

KEEP void call_many(void){MANY(CALL)}

KEEP void *work(void *unused)
{
    pthread_barrier_wait(&all_ready);
    call_many();
    for (int i = 0; i < 20000; i++)
        leaf();
    return unused;
}

// It writes while the others are at work.
static int run_threads(const char *path)
{
    pthread_t threads[8];
    pthread_barrier_init(&all_ready, NULL, 9);
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    pthread_barrier_wait(&all_ready);
    int result = huddle_recorder_write(path);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    return result;
}

KEEP void on_alarm(int number)
{
    (void)number;
    signals++;
    in_handler();
}

static void run_among_signals(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50}, {0, 50}}, NULL);
    while (signals < 200)
        call_many();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%d\n", signals);
}

#ifdef OWN_LIBC
// The recorder calls these too.
int clock_gettime(clockid_t clock, struct timespec *now)
{
    *now = (struct timespec){clock, 0};
    errno = EINVAL;
    return 0;
}

KEEP char *getenv(const char *name)
{
    (void)name;
    return NULL;
}

KEEP void *malloc(size_t size)
{
    _exit(size ? 77 : 78);
}

__attribute__((section(".preinit_array"), used)) static void (*const first)(void) = earliest;
#endif

int main(int argc, char **argv)
{
    errno = ERANGE;
    leaf();
    if (errno != ERANGE)
        return 98;
    before();
    if (SCENE("threads"))
        return run_threads(argv[2]);
    if (SCENE("signals"))
        run_among_signals();
    if (SCENE("move") && chdir(argv[2]) != 0)
        return 1;
    if (SCENE("fork") && fork() == 0) {
        in_child();
        return 0;
    }
    wait(NULL);
    if (SCENE("finish")) {
        huddle_recorder_count_calls(1);
        before();
        before();
        if (huddle_recorder_finish(argv[2]) != 0)
            return 3;
    }
    after();
    return 0;
}
