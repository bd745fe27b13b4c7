// watchdog.h: leaves nothing running or half done when huddle is killed outright.
//
// No handler sees SIGKILL, so each of these has the kernel or another process stand by.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Call in a new child of `huddle`. It returns in a grandchild, which a watchdog waits for and then
// ends like. Should huddle die first, the watchdog ends the grandchild and all that it started.
// Only the grandchild keeps `gate` open.
void watchdog_begin(pid_t huddle, int gate);

// Runs `watch` in a process that is no descendant of huddle, and that only SIGKILL ends. It has the
// standard descriptors and those in the array `kept`.
MUST_USE struct error *watchdog_fork(void (*watch)(void *context), void *context, const int *kept);

// Has a process group killed when huddle dies, at no cost to it; 0 for none.
void watchdog_tie_group(pid_t group);

// Returns in a child that no signal to huddle or its group reaches. It gets SIGINT instead, when
// huddle notes a signal or dies. huddle itself only waits, and ends as the child does.
MUST_USE struct error *watchdog_take_cover(void);

// Forks a child that gets a signal when huddle dies. Gives huddle its id, and the child 0.
MUST_USE struct error *watchdog_fork_heir(int signal, pid_t *out);
_Noreturn void process_end_like(int status); // as waitpid gave it

// A signal does not say whether it was sent to a whole process group. So another member of huddle's
// listens, and notes the time at which it gets each. A zeroed struct needs no cleanup.
struct group_witness {
    volatile double *times; // by signal, as clock_now() gives them
    int lifeline;
};
MUST_USE struct error *group_witness_start(struct group_witness *out);
void group_witness_cleanup(struct group_witness *witness);

bool process_is_watchdog(pid_t pid);
