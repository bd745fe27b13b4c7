// state.h: what the files of the probe share.
#pragma once

#include "explain/probe/space.h"
#include "explain/probe/stopwatch.h"
#include "measure/run/run.h"

struct constructor_call {
    struct span span;
    uint64_t return_address;
    double entered_ns, inner_ns; // by the thread's watch
};

// The names that have been looked for in vain since the last one that was found.
struct search {
    char name[256];
    double start_ns, entered_ns;
    uint64_t failures;
};

// A thread.
struct task {
    struct thread_watch watch;
    pid_t process;
    struct space *space;
    bool is_root;                          // of the process that huddle started
    bool is_in_call;                       // a system call
    bool has_children;                     // some other process was there as that call began
    struct constructor_call *constructors; // array: a stack

    struct search search;
    double exec_start_ns;
    // When the loader last did something that can be seen: it relocates between such moments.
    double loader_ns, loader_watch_ns;
};

struct probe {
    struct follower follower; // first, so that each converts to the other
    enum probe_kind kind;
    bool has_mark, is_letting_go;
    bool is_shut_out; // of a process that had breakpoints, and so had to be killed
    struct catalog *catalog;
    struct start_trace *trace;
    struct stopwatch watch;

    pid_t root;
    enum phase phase;
    double phase_start_ns, teardown_start_ns;
    struct cpu_time phase_start_cpu;
    struct {
        pid_t key;
        struct cpu_time value;
    } * cpu_times; // by process, as last read

    struct {
        pid_t key;
        struct task *value;
    } * tasks;
    struct {
        pid_t key;
        int value;
    } * early_stops; // of new tasks whose parents have yet to report them
};

static inline bool probe_times(const struct probe *probe)
{
    return probe->kind >= PROBE_PHASES;
}

// phases.c
void phases_begin_image(struct probe *probe, struct task *task);
void phases_enter(struct probe *probe, struct task *task, enum phase phase, double at_ns);
// Whether the trap that the thread stopped for was one of the probe's.
bool phases_take_trap(struct probe *probe, struct task *task);
void phases_end_task(struct probe *probe, struct task *task, bool is_last);
void phases_end_run(struct probe *probe);

// calls.c
void calls_see(struct probe *probe, struct task *task);
void calls_close_files(struct probe *probe, struct space *space);

// memory.c. Call it before a module goes, or the whole space.
void memory_note(struct probe *probe, struct space *space);
