// profile.h: what a run did, in memory. Every source fills one, and everything else reads one.
//
// A profile owns its strings and needs no binary to be understood.
#pragma once

#include "symbols/binary.h"

struct profile_module {
    const char *path; // absolute, where it was recorded
    struct build_id id;
    uint64_t code_size;
    uint64_t function_count; // including those that never ran
};

struct profile_function {
    uint32_t module;
    struct function symbol;
};

struct first_call {
    uint32_t function;
    uint32_t thread;  // the OS thread id
    uint64_t time_ns; // since the recording began, tracing overhead included
};

// A zeroed struct is an empty profile.
struct profile {
    const char *mode, *command; // NULL if unknown
    uint64_t start_time;        // seconds since 1970
    uint64_t duration_ns;
    struct profile_module *modules;     // array
    struct profile_function *functions; // array
    struct first_call *first_calls;     // array, in the order they happened
    struct arena arena;
};

// Both copy their argument's strings, and return the new index.
uint32_t profile_add_module(struct profile *profile, const struct profile_module *module);
uint32_t profile_add_function(struct profile *profile, uint32_t module,
                              const struct function *symbol);
void profile_cleanup(struct profile *profile);

// An array of profiles.
void profiles_cleanup(struct profile **profiles);
