// minder.h: leaves nothing running or half done when huddle is killed outright.
//
// No handler sees SIGKILL, so each of these has the kernel or another process stand by.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Call in a new child of `huddle`. It returns in a grandchild, which a minder waits for and then
// ends like. Should huddle die first, the minder ends the grandchild and all that it started.
// Only the grandchild keeps `gate` open.
void minder_begin(pid_t huddle, int gate);

// Runs `watch` in a process that is no descendant of huddle, and that only SIGKILL ends. It has the
// standard descriptors and those in the array `kept`.
MUST_USE struct error *minder_start_watchdog(void (*watch)(void *context), void *context,
                                             const int *kept);

// Has a process group killed when huddle dies, at no cost to it; 0 for none.
void minder_tie_group(pid_t group);

// Returns in a child that no signal to huddle or its group reaches. It gets SIGINT instead, when
// huddle notes a signal or dies. huddle itself only waits, and ends as the child does.
MUST_USE struct error *minder_take_cover(void);

bool process_is_minder(pid_t pid);
