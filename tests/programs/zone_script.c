// Follows a script from stdin, a line at a time: THREAD ACTION NUMBER SIZE NAME.
#include <huddle/huddle.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 3
};
static sem_t turns[THREADS];
static char action, name[32];
static unsigned long number, size;

static void pass_on(void)
{
    int thread;
    // NOLINTNEXTLINE(cert-err34-c): the test writes these lines
    if (scanf("%d %c %lu %lu %31s", &thread, &action, &number, &size, name) != 5)
        exit(0);
    sem_post(&turns[thread]);
}

static void *follow(void *turn)
{
    for (; sem_wait(turn) == 0; pass_on()) {
        if (action == 'e')
            HUDDLE_ENTER_KIND((enum huddle_kind)number, name);
        else if (action == 'l')
            HUDDLE_LEAVE();
        else if (action == 'a')
            HUDDLE_ALLOC_AS(number, size, *name == '-' ? "" : name);
        else
            HUDDLE_FREE(number);
    }
    abort();
}

int main(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        sem_init(&turns[i], 0, 0);
        pthread_create(&threads[i], NULL, follow, &turns[i]);
    }
    pass_on();
    pthread_join(threads[0], NULL);
}
