// catalog.h: the modules that traced programs have loaded, and which functions to watch in each.
//
// A catalog outlives a run, so that a repeated run reads no symbols while it is being timed.
#pragma once

#include "capture/profile.h"
#include "record/module.h"

enum record_mode {
    MODE_STARTUP,
    MODE_CALLS,
    MODE_SAMPLES,
    MODE_BRANCHES,
    MODE_ZONES, // needs no catalog: see zones.h
    MODE_GPU,   // nor does this: see gpu.h
};
extern const char *const mode_names[]; // NULL-terminated, in that order

// The user's choices. The arrays may be NULL.
struct selection {
    enum record_mode mode;
    char **modules;      // system libraries to record too: paths, names or globs
    char **excluded;     // globs of function names to leave alone
    char **symbols;      // files and folders with debug files
    const char *from;    // the function that opens the window, or NULL
    const char *until;   // the function that ends a run, or NULL
    bool allow_stripped; // record by address what has no symbols
};
void selection_cleanup(struct selection *selection);

struct catalog {
    const struct selection *selection;
    struct profile *profile;  // gets what is recorded; if NULL, only `until` is watched
    bool is_waiting;          // for its window, so that only `from` is watched; set it first
    bool follows_all_calls;   // stops at every system call, even if only `until` is watched
    char *program;            // the user's by definition, wherever it is installed
    struct module **modules;  // array, in the order of loading
    struct module *nowhere;   // stands for code outside any file
    bool has_from, has_until; // some module has that function
};

// Fails if the program cannot be run, or ought to be recorded and cannot be.
MUST_USE struct error *catalog_admit_program(struct catalog *catalog, const char *name);

// The module in a file, which may be named through /proc; NULL if it is not a regular file.
struct module *catalog_module(struct catalog *catalog, const char *path);

// The kernel's own code in each process, which is the same in huddle.
struct module *catalog_vdso(struct catalog *catalog);

void catalog_open_window(struct catalog *catalog);
bool catalog_counts_calls(const struct catalog *catalog);

// Has the module's symbols at hand, even if it is not the user's.
void catalog_need_symbols(const struct catalog *catalog, struct module *module);
// The profile's index for one of a module's functions. Either may be NULL, for unknown code.
uint32_t catalog_function(struct catalog *catalog, struct module *module,
                          const struct function *function);
void catalog_note_call(struct catalog *catalog, struct module *module, struct site *site,
                       pid_t thread, uint64_t time_ns);
void catalog_note_uncounted(struct catalog *catalog, struct module *module,
                            const struct function *function, const char *reason);
void catalog_cleanup(struct catalog *catalog);

// Says why a run did not reach `from`, or else `until`.
MUST_USE struct error *catalog_mark_missed(const struct catalog *catalog);
