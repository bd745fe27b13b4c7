// follower.h: follows one process through its branches, by running it in a code cache.
//
// Stopping at each branch would cost microseconds. In the cache a branch costs nanoseconds, and the
// tracer is needed only the first time that control goes a new way. A thread is moved in when it is
// stopped and there is budget left. It leaves when that is used up, for each system call, and
// before any signal is delivered, so the program never sees an address in the cache.
#pragma once

#include "record/branch_notes.h"

struct follower;
struct thread;

struct follower *follower_new(struct branch_notes *notes, bool has_company);
void follower_free(struct follower *follower); // NULL is fine; it gathers first

// Starts a burst of that many branches, unless one is under way.
void follower_grant(struct follower *follower, int64_t branches);
// Call before a second thread runs.
void follower_expect_company(struct follower *follower);
// Call before the code in a range is unmapped.
void follower_forget(struct follower *follower, uint64_t start, uint64_t end);
// Brings the notes up to date.
void follower_gather(struct follower *follower);

// These take a stopped thread of the process. `time_ns` is for the first calls that they see.
void follower_enter(struct follower *follower, struct thread *thread, uint64_t time_ns);
// False if the breakpoint that it ran into is not in the cache.
bool follower_take_trap(struct follower *follower, struct thread *thread, bool goes_on,
                        uint64_t time_ns);
// Unmaps the caches, which no thread may be in. The follower may be NULL.
void follower_withdraw(struct follower *follower, struct thread *thread);
// Returns the signal to deliver now, for one that it stopped with, or for 0.
int follower_leave(struct follower *follower, struct thread *thread, int signal);
