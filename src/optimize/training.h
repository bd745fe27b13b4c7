// training.h: the original build, and a recording of what it does.
#pragma once

#include "optimize/stripped.h"

// A zeroed struct is ready for training_run(), and needs its cleanup either way.
struct training {
    struct original_build original;
    struct profile profile; // of all the runs
    uint64_t peak_rss;      // of the largest
    bool has_threads;       // or could have
    double first_seconds;   // that the first took
    // By the explanation of that: the techniques that may save much of its time, or next to none.
    technique_set promising, futile;
};

MUST_USE struct error *training_run(const struct optimize_request *request, struct training *out);
// Replaces the profile with one of the modules that are in place now.
MUST_USE struct error *training_record(const struct optimize_request *request,
                                       struct training *training);
void training_cleanup(struct training *training);
