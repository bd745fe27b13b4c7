// stash.h: keeps the user's files safe while huddle has others in their places.
//
// The originals and a journal live outside the user's tree, where no `make clean` reaches them.
// They go back unless the stash is committed. If huddle dies, a watchdog does that; after a power
// cut, huddle's next run.
#pragma once

#include "base/error.h"

struct stash;

// Waits until this is the only run in the project, which it then stays until huddle ends.
MUST_USE struct error *stash_await_project(void);
MUST_USE struct error *stash_claim_project(void);      // fails rather than wait
MUST_USE struct error *stash_open(struct stash **out); // waits too
// Puts every file back, and closes the stash. NULL is fine.
void stash_undo(struct stash *stash);
DEFINE_CLEANUP(stash, stash_undo)

// Paths are absolute. A stash remembers a file as it first saw it, and skips a missing one.
MUST_USE struct error *stash_copy(struct stash *stash, const char *path);
MUST_USE struct error *stash_take(struct stash *stash, const char *path); // and removes it
// Leaves a copy that looks older than any of its sources. A file that cannot be replaced is no
// build's to make, and is skipped.
MUST_USE struct error *stash_age(struct stash *stash, const char *path);

// For a file that one of those three has stashed, or else NULL.
const char *stash_original(const struct stash *stash, const char *path);
// Gives what a build has made in its place the original's owner, mode and extended attributes,
// unless the build has seen to its privileges itself.
void stash_pass_on_attributes(const struct stash *stash, const char *path);
// Puts back the taken and aged files that nothing has replaced.
MUST_USE struct error *stash_fill_gaps(struct stash *stash);
// Lets the present files stand.
void stash_commit(struct stash *stash);

// Around a build that has the hook in `folder`. What it replaces, removes or derives from a module
// is undone with the rest, unless someone else has changed it since. `spared` is a folder to leave
// out of that, or NULL. Use the stash for nothing else in between.
MUST_USE struct error *stash_begin_build(struct stash *stash, const char *folder,
                                         const char *spared);
// Passes on the build's own error, or a better one.
MUST_USE struct error *stash_end_build(struct stash *stash, struct error *err);

// Marks the files as they are now as huddle's doing. After a power cut, newer ones are left alone.
void stash_claim_changes(struct stash *stash);
// The same for a process of the build that has the hook in `folder`, when it has linked a module.
void stash_claim_changes_through(const char *folder);

// A name beside a stashed file for one of its slots, which the stash removes in the end. Any
// number will do; 0 is for the copy of the original.
char *stash_slot_path(const char *path, unsigned number);

// Undoes the stashes of this user's huddles that died with their watchdogs.
void stash_recover(void);
