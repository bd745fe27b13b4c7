// signals.h: signals as events, so that Ctrl-C unwinds like any other error.
#pragma once

#include "base/error.h"

#include <signal.h>

// From now on the signal is only noted. One that huddle was told to ignore stays ignored,
// but for SIGINT, which shells ignore in every background job.
void signal_catch(int number);
void signals_catch_interrupts(void); // SIGINT, SIGTERM, SIGHUP and SIGPIPE

static inline bool signal_is_interrupt(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP;
}

struct caught_signal {
    int number;
    bool from_terminal; // and so sent to the whole foreground process group
    pid_t sender;
};
bool signals_pending(void);
// Takes one noted signal off the list.
bool signal_take(struct caught_signal *out);
// An error for as long as a signal is noted.
MUST_USE struct error *signals_check(void);

// Makes sure that signals_sleep() hears of children. Call it before starting one.
void signals_watch_children(void);
// Sleeps until a child changes state, a signal is noted, `fd` (or -1) is readable, or the
// deadline passes. Returns whether `fd` is readable.
bool signals_sleep(int fd, double deadline);

// Around the start of other threads, so that signals go to the main one. The first returns the mask
// for the second to put back.
sigset_t signals_block_all(void);
void signals_set_mask(sigset_t mask);

// In a forked child: puts every disposition and the mask back as huddle inherited them.
void signals_restore(void);
// Ends huddle as the signal would have, without a core dump.
_Noreturn void signal_die_by(int number);
