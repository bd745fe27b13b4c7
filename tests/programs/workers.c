// Busy threads and processes, which check their own sums.
#include "step.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>

enum {
    WORKERS = 4,
    ROUNDS = 500000
};
static _Thread_local volatile long total;
static volatile long alarms;

STEP(warm_up)
STEP(cool_down)

KEEP void leaf(long n)
{
    total += n;
}

KEEP void forward(long n)
{
    leaf(n);
}

KEEP void spin(void)
{
    for (int i = 0; i < 30000000; i++)
        total++;
}

KEEP void middle(void)
{
    spin();
    total++;
}

KEEP void on_alarm(int number)
{
    long before = total;
    leaf(number);
    total = before;
    alarms++;
}

KEEP void on_request(int number)
{
    middle();
    total += number;
}

KEEP void *work(void *unused)
{
    total = 0;
    for (int i = 0; i < ROUNDS; i++)
        forward(1);
    if (total != ROUNDS)
        abort();
    return unused;
}

KEEP void *serve(void *unused)
{
    while (access("stop", F_OK) != 0)
        work(NULL);
    return unused;
}

KEEP void *compute(void *unused)
{
    for (int i = 0; i < 4; i++)
        middle();
    return unused;
}

static void in_threads(void *(*body)(void *))
{
    pthread_t threads[WORKERS];
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, body, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void in_processes(void *(*body)(void *))
{
    for (int i = 0; i < WORKERS; i++)
        if (fork() == 0)
            _exit(body(NULL) != NULL);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    signal(SIGALRM, on_alarm);
    signal(SIGUSR1, on_request);
    signal(SIGTRAP, on_alarm);
    work(NULL);
    warm_up();
    if (SCENE("alarms")) {
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
        while (alarms < 50)
            work(NULL);
        signal(SIGALRM, SIG_IGN);
        fprintf(stderr, "%ld\n", alarms);
    }
    if (SCENE("threads") || SCENE("serve") || SCENE("compute"))
        in_threads(SCENE("serve") ? serve : SCENE("compute") ? compute : work);
    if (SCENE("forks") || SCENE("compute-forks"))
        in_processes(SCENE("forks") ? work : compute);
    for (int i = 0; SCENE("handler") && i < 8; i++)
        raise(SIGUSR1);
    if (SCENE("killed"))
        raise(SIGKILL);
    cool_down();
    work(NULL);
    return raise(SIGTRAP);
}
