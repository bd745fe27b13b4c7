// Sets SIGTRAP up in some way, calls a new function, and shows what is left of the set-up.
#include "../step.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

STEP(fresh)
STEP(in_handler)

static void on_signal(int number)
{
    (void)number;
    in_handler();
}

static void *spin_with_all_blocked(void *unused)
{
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
    for (;;)
        getppid();
    return unused;
}

static void trap_in_company(void)
{
    pthread_t thread;
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, spin_with_all_blocked, NULL);
    for (int i = 0; i < 500; i++)
        __asm__ volatile("int3");
}

int main(int argc, char **argv)
{
    sigset_t mask;
    sigfillset(&mask);
    struct sigaction action = {.sa_handler = SCENE("ignored") ? SIG_IGN : on_signal,
                               .sa_mask = mask};
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    if (SCENE("blocked") || SCENE("pending"))
        sigprocmask(SIG_BLOCK, &mask, NULL);
    if (SCENE("pending"))
        raise(SIGTRAP);
    if (SCENE("in-handler"))
        raise(SIGUSR1);

    fresh();
    if (SCENE("in-company"))
        trap_in_company();
    if (SCENE("own-breakpoint"))
        __asm__ volatile("int3");

    sigaction(SIGTRAP, NULL, &action);
    sigprocmask(SIG_UNBLOCK, &mask, &mask);
    dprintf(STDOUT_FILENO, "blocked %d, handled %d, ignored %d\n", sigismember(&mask, SIGTRAP),
            action.sa_handler == on_signal, action.sa_handler == SIG_IGN);
    return raise(SIGTRAP);
}
