// job.h: what `relink` and the shims inside the build tell each other, through a private folder.
#pragma once

#include "base/error.h"
#include "link/check/blame.h"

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
    char *output;   // absolute
    char *spelling; // of that path, in the link command
    char *folder;   // where the linker ran, or under Cargo that of the package
    char *linker;
    char *linker_order_path; // the order as the linker got it
    char *failure;           // why it could not be ordered, or ""
    char *hint;              // and the way out
    bool is_certain;         // it is that module, and not just of the same name
    bool has_symbols;        // and so `totals`
    struct check_totals totals;
    struct blame blame;

    // Arrays. A rebuild has to take in every object that lacks function sections, or its result is
    // not that of a clean build with the flag.
    char **unsectioned_objects; // those objects, for people, with any at fault first
    char **unsectioned_files;   // the files that they are in
    char **inputs;              // all the user's objects and archives

    // What a build needs besides the order, to link the same without huddle.
    bool needs_compile_flag; // -ffunction-sections
    char **link_flags;       // array, for the compiler driver
    char **conflicts;        // array: the build's options that those must come after
    char *own_order;         // the order file that the build passes now, or ""
    bool has_own_script;
};

MUST_USE struct error *job_write(const char *folder, const struct link_target *targets);
MUST_USE struct error *job_read(const char *folder, struct link_target **out);
void link_target_cleanup(struct link_target *target);
void link_targets_cleanup(struct link_target **targets);

MUST_USE struct error *job_add_report(const char *folder, const struct link_report *report);
// Reads the reports in the order they were made, and removes them.
struct link_report *job_take_reports(const char *folder);
// The compiler driver's flags that repeat the link, with its order at `linker_order_path`. An array
// of heap strings.
char **link_report_flags(const struct link_report *report, const char *linker_order_path);
void link_report_cleanup(struct link_report *report);
void link_reports_cleanup(struct link_report **reports);
