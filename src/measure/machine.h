// machine.h: what a measurement was taken on, and what else was going on there.
#pragma once

struct machine {
    char cpu[128], kernel[160];
    int cpu_count;
    int readahead_kib; // of the current folder's disk, or -1; cold times depend on it
};
struct machine machine_describe(void);

// Seconds of CPU time so far.
struct machine_load {
    double wall, busy, stolen, ours;
};
struct machine_load machine_load_now(void);
// Says in what way the machine was noisy between the two, or returns NULL. The caller frees it.
char *machine_noise(const struct machine_load *before, const struct machine_load *after);
