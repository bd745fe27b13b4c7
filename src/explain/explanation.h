// explanation.h: where a start's time and memory go, and what would help.
#pragma once

#include "explain/trace.h"
#include "link/techniques/technique.h"
#include "measure/run/run.h"

struct explain_request {
    const char *command;
    const struct run_rules *rules;
    bool is_cold;
    double seconds; // for the timed runs
    size_t least_rounds;
    void (*show_progress)(size_t runs); // or NULL
};

struct phase_figures {
    double ns, user_ns, kernel_ns, wait_ns;
};

// Times and counts are of all its loads, in every process. Bytes are of one.
struct module_figures {
    struct start_module *module;
    uint64_t failed_opens, relocations, lookups, initializers, faults, read_bytes;
    double search_ns, load_ns, relocate_ns, initialize_ns;
    double fault_ns, disk_ns; // for its pages: when they are in memory, and on top when not
    bool is_relinkable;       // the user's own; or the largest program, if all are the system's
    bool is_droppable;        // nothing is taken from it, or it comes only with such a library
    bool takes_dlopen;
    bool is_named_by_used;  // a module that is used names it
    bool comes_with_system; // and that is the system's, under a program of the user's own
};

// A constructor, a file, or a purpose of waiting.
struct cost {
    const struct start_module *module; // of a constructor
    const char *name;
    double ns;
    uint64_t bytes;
    bool is_mapped;
};

struct advice {
    char *action;
    enum technique_id technique; // TECHNIQUE_COUNT if huddle has none for it
    double most_ns;
    uint64_t most_bytes;
};

// A zeroed struct needs its cleanup too. Times are medians. Arrays are sorted, largest first.
struct explanation {
    const struct explain_request *request;
    const char *name;               // of the program or script that the command starts
    const struct image *last_image; // that the root process ran
    size_t runs;
    double total_ns; // of plain runs, as are the next two
    uint64_t peak_rss, faults;
    double warm_ns;           // the same with its files in memory
    bool was_cold;            // as asked; not if its files could not be dropped
    char *traced_differently; // how a traced run ended, if not as a plain one; or NULL

    struct phase_figures phases[PHASE_COUNT];
    double teardown_ns; // the kernel's part of the exit
    double wrapper_ns;  // before its last image began
    struct module_figures *modules;
    struct cost *initializers, *files, *waits;

    struct advice *advice;
    struct advice reach[TECHNIQUE_COUNT]; // whatever their size; with no actions
    double reach_ns;                      // of them all
    uint64_t reach_bytes;
    char *summary;

    struct start_trace waterfall; // a typical run, fitted to the phases
    struct catalog catalog;
    struct arena arena;
};

void explanation_cleanup(struct explanation *explanation);
double explanation_phases_ns(const struct explanation *explanation);

// Its search, mapping, relocation and constructors.
static inline double module_start_ns(const struct module_figures *figures)
{
    return figures->search_ns + figures->load_ns + figures->relocate_ns + figures->initialize_ns;
}
