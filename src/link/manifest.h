// manifest.h: linkorder.json, which says for which file each order file in its folder was made.
//
// It lets a module be found when the build links it under another name. Order files work
// without it.
#pragma once

#include "base/files/file_batch.h"
#include "order/candidates.h"
#include "symbols/build_id.h"

#define MANIFEST_NAME "linkorder.json"

struct manifest_entry {
    char *name; // the order file's, without its suffix
    char *path; // absolute here; in the file, relative to the folder if it is near
    struct build_id id;
    enum goal goal;      // that the order serves; GOAL_UNKNOWN in an older file
    bool has_same_order; // as before, so the build that it was first made for still stands
};

// A missing manifest is an empty array.
MUST_USE struct error *manifest_read(const char *folder, struct manifest_entry **out);
enum goal manifest_goal(const struct manifest_entry *entries, const char *name);
void manifest_cleanup(struct manifest_entry **entries);

// Notes the command that builds the modules from the current folder. One that could hold a secret
// or a path of this machine is only noted to exist.
MUST_USE struct error *manifest_note_build(const char *folder, const char *command);
// Whether a build is noted. `command` is NULL unless it serves here; the caller frees it.
bool manifest_build(const char *folder, char **command);

// Adds an array of entries, and keeps those that the manifest has for other order files.
void manifest_update(const char *folder, const struct manifest_entry *entries,
                     struct batched_file **batch);
