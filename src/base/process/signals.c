#include "base/process/signals.h"

#include "base/clock.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>

enum origin {
    NOT_SEEN,
    FROM_PROCESS,
    FROM_TERMINAL,
};

static volatile sig_atomic_t origins[NSIG], senders[NSIG];
static volatile sig_atomic_t any_noted;

static struct sigaction inherited_actions[NSIG];
static bool is_changed[NSIG];
static sigset_t inherited_mask;
static int child_events = -1;

static void note(int number, siginfo_t *info, void *context)
{
    (void)context;
    senders[number] = info->si_pid;
    origins[number] = info->si_code == SI_KERNEL ? FROM_TERMINAL : FROM_PROCESS;
    any_noted = true;
}

static void remember_action(int number)
{
    if (!is_changed[number])
        sigaction(number, NULL, &inherited_actions[number]);
    is_changed[number] = true;
}

void signal_catch(int number)
{
    remember_action(number);
    if (inherited_actions[number].sa_handler != SIG_IGN || number == SIGINT)
        sigaction(number, &(struct sigaction){.sa_sigaction = note, .sa_flags = SA_SIGINFO}, NULL);
}

void signals_catch_interrupts(void)
{
    signal_catch(SIGINT);
    signal_catch(SIGTERM);
    signal_catch(SIGHUP);
    signal_catch(SIGPIPE);
}

static int first_noted(void)
{
    if (!any_noted)
        return 0;
    any_noted = false;
    for (int number = 1; number < NSIG; number++) {
        if (origins[number] != NOT_SEEN) {
            any_noted = true;
            return number;
        }
    }
    return 0;
}

bool signals_pending(void)
{
    return first_noted() != 0;
}

bool signal_take(struct caught_signal *out)
{
    int number = first_noted();
    if (!number)
        return false;
    *out = (struct caught_signal){number, origins[number] == FROM_TERMINAL, senders[number]};
    origins[number] = NOT_SEEN;
    return true;
}

struct error *signals_check(void)
{
    return signals_pending() ? error_new("interrupted") : NULL;
}

void signals_watch_children(void)
{
    if (child_events >= 0)
        return;
    remember_action(SIGCHLD);
    signal(SIGCHLD, SIG_DFL); // if it is ignored, the kernel throws exit statuses away
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &inherited_mask);
    child_events = signalfd(-1, &child, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool signals_sleep(int fd, double deadline)
{
    double seconds = fmin(fmax(deadline - clock_now(), 0), 3600);
    struct timespec timeout = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    struct pollfd watched[] = {{.fd = fd, .events = POLLIN},
                               {.fd = child_events, .events = POLLIN}};

    // With everything blocked, no signal can slip in between the check and the sleep.
    sigset_t usual = signals_block_all();
    if (!signals_pending())
        ppoll(watched, COUNT_OF(watched), &timeout, &usual);
    signals_set_mask(usual);

    struct signalfd_siginfo drained;
    if (watched[1].revents && read(child_events, &drained, sizeof drained) < 0)
        return false;
    return watched[0].revents != 0;
}

void signals_restore(void)
{
    for (int number = 1; number < NSIG; number++)
        if (is_changed[number])
            sigaction(number, &inherited_actions[number], NULL);
    if (child_events >= 0)
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

void signal_die_by(int number)
{
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    raise(number);
    _exit(128 + number);
}

sigset_t signals_block_all(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

void signals_set_mask(sigset_t mask)
{
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}
