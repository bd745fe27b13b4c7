// translator.h: follows one process through its branches, by running it in a code cache.
//
// Stopping at each branch would cost microseconds. In the cache a branch costs nanoseconds, and the
// tracer is needed only the first time that control goes a new way. A thread is moved in when it is
// stopped and there is budget left. It leaves when that is used up, for each system call, and
// before any signal is delivered, so the program never sees an address in the cache.
#pragma once

#include "record/branches/branch_notes.h"

struct translator;
struct thread;

struct translator *translator_new(struct branch_notes *notes, bool has_company);
void translator_free(struct translator *translator); // NULL is fine; it gathers first

bool translator_would_be_cramped(pid_t pid); // by its limit on the address space

// Starts a burst of that many branches, unless one is under way.
void translator_grant(struct translator *translator, int64_t branches);
// Call before a second thread runs.
void translator_expect_company(struct translator *translator);
// Call before the code in a range is unmapped.
void translator_forget(struct translator *translator, uint64_t start, uint64_t end);
// Brings the notes up to date.
void translator_gather(struct translator *translator);

// These take a stopped thread of the process. `time_ns` is for the first calls that they see.
void translator_enter(struct translator *translator, struct thread *thread, uint64_t time_ns);
// False if the breakpoint that it ran into is not in the cache.
bool translator_take_trap(struct translator *translator, struct thread *thread, bool goes_on,
                          uint64_t time_ns);
// Unmaps the caches, which no thread may be in. The translator may be NULL.
void translator_withdraw(struct translator *translator, struct thread *thread);
// Returns the signal to deliver now, for one that it stopped with, or for 0.
int translator_leave(struct translator *translator, struct thread *thread, int signal);
