// figures.h: from many runs to the medians of an explanation.
#pragma once

#include "explain/explanation.h"

// All are arrays.
struct timed_runs {
    struct sample *plain;
    struct start_trace *phases, *constructors, *calls; // by the kind of probe
};
void timed_runs_cleanup(struct timed_runs *runs);

// Takes one of the traces for the waterfall.
void figures_from_runs(struct timed_runs *runs, struct explanation *out);
// Divides the time that a cold run waits for the disk among what it maps, by their bytes.
void figures_share_disk_time(struct explanation *explanation, double disk_ns);
void figures_sort(struct explanation *explanation);
