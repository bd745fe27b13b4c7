// thread_table.h: the threads that a tracer holds.
#pragma once

#include "record/process/process.h"

// A zeroed struct is empty.
struct thread_table {
    struct thread_table_entry {
        pid_t key;
        struct thread *value;
    } * threads;
};

// Visits each `struct thread *`. None may come or go meanwhile.
#define EACH_THREAD(each, threads)                                      \
    for (struct thread *each = thread_table_after(threads, NULL); each; \
         each = thread_table_after(threads, each))
struct thread *thread_table_after(struct thread_table *threads, const struct thread *thread);

struct thread *thread_table_add(struct thread_table *threads, pid_t id, struct process *process);
struct thread *thread_table_find(struct thread_table *threads, pid_t id); // or NULL
struct process **thread_table_processes(struct thread_table *threads);    // an array
void thread_table_forget(struct thread_table *threads,
                         struct thread *thread); // and its process, if it is the last
void thread_table_cleanup(struct thread_table *threads);

// Brings the threads of a process, or with NULL of all, to a stop. Their stops are left for the
// main loop to hear of, so they stay still until then. `stopped` is one that is being dealt with.
void thread_table_freeze(struct thread_table *threads, const struct process *process,
                         pid_t stopped);
