// observer.h: what a traced run reads, writes and holds in memory.
//
// The kernel gives one peak RSS for a process and all that it waited for, or has been before exec.
// That may be a shell's or a client's. So each program's own peak is read here as it ends, and only
// those count that have one of the modules under test in them.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Paths are absolute, and none is listed twice. A zeroed struct is empty.
struct observation {
    char **programs; // arrays: what it started, in turn;
    char **modules;  // those and their libraries;
    char **data;     // and the other files that it read
    struct file_write {
        char *path;
        uint64_t from; // where a file that is appended to had ended
    } * written;

    bool keeps_state;   // it changed a file whose contents it had read, or left in part
    uint64_t peak_rss;  // of the largest process that counts; 0 if none does
    bool has_bystander; // some program ran that does not count
};
void observation_cleanup(struct observation *observation);

struct observer;

// `subjects` is an array of the modules under test; with NULL, all are but the system's.
struct observer *observer_new(char *const *subjects, struct observation *out);
// Call with each of the tracer's events, before the tracer deals with it.
void observer_see(struct observer *observer, pid_t thread, int status);
// Call before killing what still runs.
void observer_see_end(struct observer *observer);
void observer_cleanup(struct observer **observer);
