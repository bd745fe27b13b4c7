// source_watch.h: notices when the code changes between two builds that should differ only in
// their links, as when a file is saved meanwhile.
//
// Builds and workloads write sources and objects too, such as a version stamp. Those are told from
// an edit by an experiment: do the same again, and see whether the file changes again.
#pragma once

#include "base/error.h"

#include <stdint.h>

struct source_watch;

// Watches the sources below the current folder, as they are now.
struct source_watch *source_watch_new(void);
void source_watch_free(struct source_watch *watch); // NULL is fine
DEFINE_CLEANUP(source_watch, source_watch_free)

// Also watches an array of objects and archives. One that was written since the watch began has
// changed, unless `are_as_wanted` says that huddle had them made again.
void source_watch_add_objects(struct source_watch *watch, char *const *paths, bool are_as_wanted);

// Sources may lie anywhere, so the build hook says which new ones a build has read. Give the build
// this variable, which the caller frees, and afterwards pass on the hook's folder.
char *source_watch_variable(const struct source_watch *watch);
void source_watch_add_read(struct source_watch *watch, const char *hook_folder);

// Call after each step. If something has changed, `repeat` does that step once more. Fails unless
// the step turns out to make all those changes itself.
typedef struct error *repeatable_step(void *context);
MUST_USE struct error *source_watch_check(struct source_watch *watch, repeatable_step *repeat,
                                          void *context);

bool source_watch_saw_edit(const struct source_watch *watch);

// Whether a source or an object below the current folder was written at or after a time.
bool sources_written_since(int64_t wall_ns);
int64_t wall_clock_ns(void); // as files' times have it
