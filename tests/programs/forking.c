// A server that forks for each request. A worker's threads take over 4 MiB of a flight recorder.
#include <huddle/huddle.h>

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *answer(void *request)
{
    HUDDLE_ZONE("%s", (const char *)request);
    return NULL;
}

static void serve(char *request)
{
    if (fork() != 0) {
        wait(NULL);
        return;
    }
    for (int i = 0; i < 70; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, answer, request);
        pthread_join(thread, NULL);
    }
    _exit(0);
}

int main(void)
{
    answer("listen");
    serve("first");
    for (int i = 0; i < 38; i++)
        serve("other");
    serve("last");
    // NOLINTNEXTLINE(cert-env33-c): a fixed command
    return system("until [ $(ls *.parts-* | wc -l) -lt 36 ]; do sleep 0.05; done");
}
