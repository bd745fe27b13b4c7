// project_lock.h: one run at a time in a project.
//
// The locks are on the user's own folders, so they leave no file, and hold between users and
// containers. They last until huddle and every process that has their descriptors have ended.
// A run that the holder's own build starts is part of the holder's, and needs none.
#pragma once

#include "base/error.h"

// Waits until no other run is in the current folder, above it or below it; or fails if one is.
MUST_USE struct error *project_lock(bool may_wait, bool *has_waited);
// The same for a module, which runs in unrelated folders can share.
MUST_USE struct error *project_lock_module(const char *path, bool *has_waited);
bool project_module_is_taken(const char *path); // by another run
// Adds the descriptors that hold the locks to an array.
void project_lock_list(int **descriptors);
