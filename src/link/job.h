// job.h: what `relink` and the shims inside the build tell each other, through a private folder.
#pragma once

#include "base/error.h"
#include "link/check.h"

// A module to order.
struct link_target {
    char *name;       // the order file's, without its suffix
    char *order_path; // absolute; "" to link it as it is
    char *path;       // where the module is used from; "" if unknown
    char **files;     // array: every file that is a copy of that build
    struct build_id id;
    char **extra_arguments; // array, for its linker
    bool needs_removal;     // the build took no notice of its files being old
};

// One link of a target.
struct link_report {
    uint64_t target;
    char *output; // absolute
    char *folder; // where the linker ran, or under Cargo that of the package
    char *linker;
    char *form_path;  // the order as the linker got it
    char *failure;    // why it could not be ordered, or ""
    char *hint;       // and the way out
    bool is_certain;  // it is that module, and not just of the same name
    bool has_symbols; // and so `totals`
    bool has_own_script;
    struct check_totals totals;
    uint64_t unsectioned;       // stuck functions in the user's objects that lack function sections
    char **unsectioned_objects; // arrays: those objects, for people;
    char **unsectioned_files;   // and the files that they are in;
    char **inputs;              // and all the user's objects and archives
    uint64_t prebuilt;          // stuck functions in the system's archives that lack them
    char **prebuilt_files;      // array: the names of those
};

MUST_USE struct error *job_write(const char *folder, const struct link_target *targets);
MUST_USE struct error *job_read(const char *folder, struct link_target **out);
void link_target_cleanup(struct link_target *target);
void link_targets_cleanup(struct link_target **targets);

MUST_USE struct error *job_add_report(const char *folder, const struct link_report *report);
// Reads the reports in the order they were made, and removes them.
struct link_report *job_take_reports(const char *folder);
void link_report_cleanup(struct link_report *report);
void link_reports_cleanup(struct link_report **reports);
