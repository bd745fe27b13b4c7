// relink.h: runs the user's build so that it links the targets again, in order.
#pragma once

#include "link/job.h"
#include "stash/stash.h"

// A zeroed struct is ready for relink_prepare().
struct relink {
    struct link_target *targets; // array
    struct link_report *reports; // array, of the last build
    char *folder;                // shared with the shims
    char **environment;
    bool is_plain;        // with no orders, and no new flag for the compiler
    bool removes_nothing; // where the targets are more likely prebuilt than not
};

// Fails early if the build hook is not where it belongs.
MUST_USE struct error *relink_check_installation(void);

// With NULL for the folder, the hook is installed but has nothing to order.
MUST_USE struct error *relink_prepare(struct relink *relink, const char *orders_folder);
// For a build that links an array of modules again with no order, and compiles with no new flag.
MUST_USE struct error *relink_prepare_as_it_is(struct relink *relink, char *const *modules);
// Runs the build so that it links the targets again, with their originals in the stash, and puts
// back what it did not make. `output` takes its standard output; 0 for huddle's.
//
// First the targets are only made to look old, which does no harm to a library that the build
// uses but does not make. A target that is not linked then, as under Cargo, is removed for
// another run.
MUST_USE struct error *relink_build(struct relink *relink, struct stash *stash, char *const *argv,
                                    int output);
// Leaves out of all later builds a target that this one does not make.
void relink_drop_target(struct relink *relink, const struct link_target *target);
// One more build, with the order files and the targets' extra arguments as they are now. It fails
// unless it links every target.
MUST_USE struct error *relink_again(struct relink *relink, struct stash *stash, char *const *argv,
                                    int output);
void relink_cleanup(struct relink *relink);

// The link that made the target, or NULL if none was seen.
const struct link_report *relink_report_for(const struct relink *relink,
                                            const struct link_target *target);
// Why the target has not got its order, if it has not.
MUST_USE struct error *relink_failure(const struct relink *relink,
                                      const struct link_target *target);

// Has the next build make this object or archive again, if it knows how.
MUST_USE struct error *build_mark_outdated(struct stash *stash, const char *path);
// Runs a build as it is, and fails if it does. The descriptors are as in struct child_plan.
MUST_USE struct error *build_run(char *const *argv, char *const *environment, int output,
                                 int errors);
