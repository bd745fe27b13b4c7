// driver_job.h: what a trial and the drivers inside its build tell each other, through a folder.
#pragma once

#include "base/error.h"
#include "symbols/build_id.h"

// A module whose link is repeated, once for each layout.
struct kept_link {
    char *output;  // absolute
    char **copies; // array: where each layout goes
};

// A zeroed job leaves the build as it is, and only watches.
struct driver_job {
    char *c, *cxx; // the compilers to use instead of the build's
    char **flags;  // array, added after the build's own

    // What a compiler says of a file that it found in the profile, or of one that it did not.
    char *sign_of_profile, *sign_of_no_profile;

    struct kept_link *links; // array
    char **paddings;         // array: an object for each layout after the first
};

// One run of a compiler that made something for the project.
struct driver_report {
    char *compiler; // as the build named it
    char *output;   // absolute
    bool compiled, linked, used_profile;
    struct build_id id; // of what it linked
};

MUST_USE struct error *driver_job_write(const char *folder, const struct driver_job *job);
MUST_USE struct error *driver_job_read(const char *folder, struct driver_job *out);
void driver_job_cleanup(struct driver_job *job);

MUST_USE struct error *driver_report_add(const char *folder, const struct driver_report *report);
struct driver_report *driver_reports_read(const char *folder); // an array
void driver_reports_cleanup(struct driver_report **reports);
