// pause.h: keeps the threads of a running process out of its code for a moment, unnoticed.
//
// To stop a thread is to wake it from its system call, which cuts a transfer short or starts a
// timeout anew. So only threads that are running get stopped. One that is blocked is left alone,
// and finds a barrier where it returns: an instruction that jumps to itself. Nor can it be detached
// from without a stop, so the tracer is a thread of huddle's that then simply ends.
#pragma once

#include "record/process/address_space.h"

struct paused_thread {
    pid_t id;
    bool is_stopped;
    struct system_call call; // that it is blocked in otherwise
    uint64_t pc, stack;
};

// Set `space` and zero the rest.
struct pause {
    struct address_space *space;
    struct paused_thread *threads; // array
    struct barrier {
        uint64_t address;
        uint8_t original[BARRIER_SIZE];
    } * barriers;
    int error_number; // why it could not be paused
};
void pause_cleanup(struct pause *pause);

// Waits until some thread can be borrowed without noticing. False at the deadline or a signal.
bool pause_await_lender(struct pause *pause, double deadline);
// Does the work, in another thread, while the process is paused. False if it cannot be.
bool pause_run(struct pause *pause, void (*work)(struct pause *pause, void *context),
               void *context);

// These are for the work.
// Lets each thread run on until it is somewhere safe, within reason.
void pause_avoid(struct pause *pause, bool (*is_unsafe)(uint64_t pc, void *context), void *context);
// A stopped thread that can make calls for huddle, or 0.
pid_t pause_borrow(struct pause *pause);
// An array of where the threads are, and of each word on their stacks, which may be such a place.
uint64_t *pause_places(struct pause *pause);

// Stops a tracee, and leaves the news of that in place. Returns its status, or 0 if it has ended.
int tracee_stop(pid_t thread);
