// crew.h: the threads that a tracer holds.
#pragma once

#include "record/tracee.h"

// A zeroed struct is empty.
struct crew {
    struct crew_entry {
        pid_t key;
        struct thread *value;
    } * threads;
};

// Visits each `struct thread *`. None may come or go meanwhile.
#define EACH_THREAD(each, crew) \
    for (struct thread *each = crew_after(crew, NULL); each; each = crew_after(crew, each))
struct thread *crew_after(struct crew *crew, const struct thread *thread);

struct thread *crew_add(struct crew *crew, pid_t id, struct process *process);
struct thread *crew_find(struct crew *crew, pid_t id); // or NULL
void crew_forget(struct crew *crew,
                 struct thread *thread); // and its process, if it is the last
void crew_cleanup(struct crew *crew);

// Brings the threads of a process, or with NULL of all, to a stop. Their stops are left for the
// main loop to hear of, so they stay still until then. `stopped` is one that is being dealt with.
void crew_freeze(struct crew *crew, const struct process *process, pid_t stopped);
