// catalog.h: the modules that traced programs have loaded, and which functions to watch in each.
//
// A catalog outlives a run, so that a repeated run reads no symbols while it is being timed.
#pragma once

#include "capture/profile.h"

#include <sys/stat.h>

// The user's choices. The arrays may be NULL.
struct selection {
    char **modules;      // system libraries to record too: paths, names or globs
    char **excluded;     // globs of function names to leave alone
    char **symbols;      // files and folders with debug files
    const char *until;   // the function that ends a run, or NULL
    bool allow_stripped; // record by address what has no symbols
};
void selection_cleanup(struct selection *selection);

// A function's first byte.
struct site {
    uint64_t address; // at link time
    uint32_t function;
    uint8_t original; // learnt when first armed; until then the breakpoint itself
    bool was_called;
    bool ends_run;
};

struct code_segment {
    uint64_t address, offset, size;
};

struct module {
    char *path;
    struct stat identity;
    struct binary *binary;         // NULL unless it is watched
    struct code_segment *segments; // array
    struct site *sites;            // array, by address
    int64_t profile_index;         // -1 until one of its functions is recorded
};

struct catalog {
    const struct selection *selection;
    struct profile *profile; // gets first calls; if NULL, only `until` is watched
    char *program;           // the user's by definition, wherever it is installed
    struct module **modules; // array, in the order of loading
    bool has_until;          // some module has that function
};

// Fails if the program cannot be run, or ought to be recorded and cannot be.
MUST_USE struct error *catalog_admit_program(struct catalog *catalog, const char *name);

// The module in a file, which may be named through /proc; NULL if it is not a regular file.
struct module *catalog_module(struct catalog *catalog, const char *path);

void catalog_note_call(struct catalog *catalog, struct module *module, struct site *site,
                       pid_t thread, uint64_t time_ns);
void catalog_cleanup(struct catalog *catalog);

// Says why a run did not reach `until`.
MUST_USE struct error *catalog_until_missed(const struct catalog *catalog);
