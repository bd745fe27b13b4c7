// trace.h: what one probed run did, in the time that it would have taken alone.
#pragma once

#include "explain/catalog.h"

// Each kind of fact has runs of its own, as each disturbs the others: a breakpoint makes a page
// resident, and a constructor that is stopped at each system call takes far longer.
enum probe_kind {
    PROBE_MARK,   // only looks out for `until`
    PROBE_MEMORY, // each module's residency, loads and look-ups
    PROBE_USE,    // each module's use
    // The rest fill the trace, with phases.
    PROBE_PHASES, // a handful of stops. It needs the landmarks that PROBE_CALLS finds
    PROBE_CONSTRUCTORS,
    PROBE_CALLS, // every kind of span
};

enum phase {
    PHASE_EXEC,
    PHASE_LOAD,
    PHASE_RELOCATE,
    PHASE_INITIALIZE,
    PHASE_MAIN,
    PHASE_EXIT,
    PHASE_COUNT,
};
extern const char *const phase_names[PHASE_COUNT];

enum span_kind {
    SPAN_PHASE,
    SPAN_SEARCH,
    SPAN_LOAD,
    SPAN_RELOCATE,
    SPAN_INITIALIZE, // one constructor, without any that ran inside it
    SPAN_READ,       // all calls on one open file
    SPAN_WAIT,       // a call in which the command's first thread slept
};

struct span {
    enum span_kind kind;
    size_t image;
    double start_ns, ns;
    struct start_module *module; // or else
    const char *name;            // that of the file, or the purpose of the wait
    uint64_t function;           // the constructor's address
    uint64_t count;   // a search's failures, bytes read, or a constructor's nanoseconds of disk
    enum phase phase; // of SPAN_PHASE, or that a constructor ran in
    bool is_mapped;   // the file was, so it is also read by faults
};

// One program in one process: exec starts another.
struct image {
    const char *path;
    const char *script;           // the name of the one that it interprets, or NULL
    struct start_module *program; // or NULL
    ptrdiff_t parent;             // -1 for the first
    bool is_root;                 // its process is the one that huddle started
    double start_ns;
};

// The kernel knows a process's CPU time exactly, but only samples which of it is the user's.
struct cpu_time {
    double ns;
    double sampled_ns, sampled_user_ns;
};

void cpu_time_add(struct cpu_time *sum, const struct cpu_time *part, double factor);

// A zeroed struct is empty.
struct start_trace {
    // Of the root process, with the CPU time of all that it started.
    double phase_ns[PHASE_COUNT];
    struct cpu_time phase_cpu[PHASE_COUNT];
    double teardown_ns; // the kernel's part of the exit

    struct image *images; // array
    struct span *spans;   // array
    double stop_ns;       // what a stop cost a thread in CPU time
    struct arena arena;
};
void start_trace_cleanup(struct start_trace *trace);
void traces_cleanup(struct start_trace **traces); // of an array
double trace_total_ns(const struct start_trace *trace);
