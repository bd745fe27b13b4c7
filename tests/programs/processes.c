// Threads, children and endings of every kind.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "step.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

STEP(before)
STEP(after)
STEP(in_child)
STEP(in_copy)
STEP(in_thread)

enum {
    THREADS = 16
};
static pthread_barrier_t barrier;
static char *copy[] = {NULL, "copy", NULL};

static int status_of(pid_t child)
{
    int status;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void *rush(void *unused)
{
    pthread_barrier_wait(&barrier);
    in_thread();
    return unused;
}

static void *become_copy(void *unused)
{
    in_child();
    execv(copy[0], copy);
    return unused;
}

static void *fork_copy(void *unused)
{
    pid_t child = fork();
    if (child == 0)
        become_copy(NULL);
    dprintf(STDOUT_FILENO, "%d\n", status_of(child));
    return unused;
}

static void run_threads(void *(*body)(void *), int count)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, body, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static void print_cpus(void)
{
    for (int i = 0; i < 100; i++) // enough stops for the tracer to want to pin it
        getppid();
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    dprintf(STDOUT_FILENO, "%d\n", CPU_COUNT(&cpus));
}

static int start_children(int argc, char **argv)
{
    pid_t child = -1;
    if (SCENE("system") && system("true") == 0) // NOLINT(cert-env33-c): what is being tested
        fork_copy(NULL);
    if (SCENE("vfork") && (child = vfork()) == 0)
        become_copy(NULL); // NOLINT(clang-analyzer-unix.Vfork): likewise
    if (SCENE("spawn"))
        posix_spawn(&child, copy[0], NULL, NULL, copy, environ);
    if (SCENE("ptrace") && (child = fork()) == 0)
        _exit(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 ? 5 : 6);
    return child > 0 ? status_of(child) : 0;
}

int main(int argc, char **argv)
{
    copy[0] = argv[0];
    if (SCENE("copy")) {
        in_copy();
        return 7;
    }
    before();
    int status = start_children(argc, argv);
    if (SCENE("threads"))
        run_threads(rush, THREADS);
    if (SCENE("thread-forks"))
        run_threads(fork_copy, 1);
    if (SCENE("thread-execs"))
        run_threads(become_copy, 1);
    if (SCENE("cpus"))
        print_cpus();
    after();
    if (SCENE("kill"))
        raise(SIGKILL);
    if (SCENE("abort"))
        abort();
    if (SCENE("crash"))
        raise(SIGSEGV);
    if (SCENE("_exit"))
        _exit(3);
    return status;
}
