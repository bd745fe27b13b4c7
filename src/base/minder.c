#include "base/minder.h"

#include "base/clock.h"
#include "base/descendants.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define MINDER_NAME "hud-minder"

static int witness = -1;

void minder_set_witness(int fd)
{
    witness = fd;
}

static _Noreturn void end_like(int status)
{
    if (WIFSIGNALED(status))
        signal_die_by(WTERMSIG(status));
    _exit(WEXITSTATUS(status));
}

// Under a name of its own, it also outlives `killall huddle`.
static void watch_parent(int signal)
{
    prctl(PR_SET_NAME, MINDER_NAME);
    prctl(PR_SET_PDEATHSIG, signal);
}

static int reopen_witness(void)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", witness);
    int own = open(path, O_RDONLY | O_CLOEXEC);
    fd_cleanup(&witness);
    return own;
}

static _Noreturn void mind(pid_t huddle, pid_t child, int own_witness)
{
    sigset_t news;
    sigemptyset(&news);
    sigaddset(&news, SIGCHLD);
    watch_parent(SIGCHLD);
    int status = SIGKILL;
    for (pid_t ended = 0; ended != child && getppid() == huddle;) {
        int how;
        ended = waitpid(-1, &how, WNOHANG);
        if (ended == child)
            status = how;
        else if (ended <= 0)
            sigwaitinfo(&news, NULL);
    }
    // Whatever killed the child is likely to be on its way to huddle.
    if (status == SIGKILL)
        descendants_interrupt();
    futimens(own_witness, NULL);
    end_like(status);
}

void minder_begin(pid_t huddle, int gate)
{
    sigset_t before = signals_block_all();
    int own_witness = reopen_witness();
    descendants_adopt(true);
    // The child stays in huddle's group, for the terminal. The minder is out of it from the start.
    pid_t group = getpgrp();
    if (group > 0)
        setpgid(0, 0);
    pid_t child = fork();
    if (child > 0) {
        close(gate);
        mind(huddle, child, own_witness);
    }
    setpgid(0, group);
    signals_set_mask(before);
}

// Whichever end of a pipe closes first, the kernel signals the owner of the other.
void minder_tie_group(pid_t group)
{
    static int ends[2] = {-1, -1};
    if (ends[0] < 0 && pipe2(ends, O_CLOEXEC) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        fcntl(ends[i], F_SETSIG, SIGKILL);
        fcntl(ends[i], F_SETOWN, -group);
        fcntl(ends[i], F_SETFL, group ? O_ASYNC : 0);
    }
}

struct error *minder_take_cover(void)
{
    signal_catch(SIGINT);
    signals_watch_children();
    fflush(NULL);
    pid_t huddle = getpid(), child = fork();
    if (child < 0)
        return error_hint(error_errno("cannot start a process"),
                          "check the limits on processes and memory");
    if (child == 0) {
        setsid();
        watch_parent(SIGINT);
        if (getppid() != huddle)
            _exit(EXIT_FAILURE);
        return NULL;
    }
    int status = 0;
    for (struct caught_signal caught; waitpid(child, &status, WNOHANG) == 0;) {
        if (signal_take(&caught))
            kill(child, SIGINT);
        else
            signals_sleep(-1, NO_DEADLINE);
    }
    end_like(status);
}

bool process_is_minder(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/comm", pid);
    AUTO_FREE char *name = file_read_small(path);
    return name && text_equal(name, MINDER_NAME "\n");
}
