// stopwatch.h: the time that a traced program would have taken alone.
//
// A stop costs a thread some CPU time, and much more in waiting: for huddle to wake, to do its
// work, and for the thread's own CPU to wake again. If the thread ran from one stop to the next
// without a break, its CPU time is all that counts. Otherwise the time that passed counts, less the
// delay that such unbroken stretches have shown.
#pragma once

#include "explain/trace.h"

#include <sys/types.h>

struct thread_watch {
    pid_t id;
    bool leads;     // its process. The others run beside it, so their stops hold up nothing
    double ns;      // since it began
    double last_ns; // since its last stop
    bool has_slept; // in that time

    uint64_t resumed_at, cpu_ns, queued_ns, slices;
};

// Set the first two, and zero the rest.
struct stopwatch {
    double stop_ns;         // as an earlier run found it
    bool leaves_out_queues; // for a CPU, as huddle keeps one busy when stops come fast
    double now_ns;

    double leaders_ns, delay_ns;
    uint64_t resumed_at;
    pid_t resumed;
    double *stretches; // array of the CPU time between stops
};

void stopwatch_stop(struct stopwatch *watch, struct thread_watch *thread);
// Call that if huddle has had the thread run some instructions during its stop.
void stopwatch_skip_steps(struct thread_watch *thread);
// Adds time that huddle has spent in the thread's place.
void stopwatch_charge(struct stopwatch *watch, struct thread_watch *thread, double ns);
void stopwatch_resume(struct stopwatch *watch, struct thread_watch *thread);
void stopwatch_read(struct stopwatch *watch); // brings `now_ns` up to date with no stop

// For a later run's `stop_ns`. It takes a run with many stops.
double stopwatch_cost_of_stop(struct stopwatch *watch);
void stopwatch_cleanup(struct stopwatch *watch);

bool cpu_time_of(pid_t process, struct cpu_time *out);
