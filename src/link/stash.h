// stash.h: keeps the user's files safe while huddle has others in their places.
//
// The originals and a journal live outside the user's tree, where no `make clean` reaches them.
// They go back unless the stash is committed; after a SIGKILL, on huddle's next run.
#pragma once

#include "base/error.h"

struct stash;

MUST_USE struct error *stash_open(struct stash **out);
// Puts every file back, and closes the stash. NULL is fine.
void stash_undo(struct stash *stash);
DEFINE_CLEANUP(stash, stash_undo)

// Paths are absolute. A stash remembers a file as it first saw it, and skips a missing one.
MUST_USE struct error *stash_copy(struct stash *stash, const char *path);
MUST_USE struct error *stash_take(struct stash *stash, const char *path); // and removes it
// Leaves a copy that looks older than any of its sources. A file that cannot be replaced is no
// build's to make, and is skipped.
MUST_USE struct error *stash_age(struct stash *stash, const char *path);

const char *stash_original(const struct stash *stash, const char *path); // or NULL
// Puts back the taken and aged files that nothing has replaced.
MUST_USE struct error *stash_fill_gaps(struct stash *stash);
// Marks the files as they are now as huddle's doing. Recovery leaves any newer ones alone.
void stash_claim_changes(struct stash *stash);
// Lets another process do the same through `folder`, as a link does that outlives a killed huddle.
void stash_share_claims(const struct stash *stash, const char *folder);
void stash_claim_changes_through(const char *folder);
// Lets the present files stand.
void stash_commit(struct stash *stash);

// A name beside a stashed file for one of its stand-ins, which the stash removes in the end.
char *stash_stand_in(const char *path, unsigned which);

// Undoes the stashes of this user's huddles that were killed.
void stash_recover(void);
