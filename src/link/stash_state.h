// stash_state.h: what a stash shares with the recovery of a killed run's.
#pragma once

#include "base/array.h"
#include "link/stash.h"

// The journal is a list of NUL-terminated paths: the folder that huddle ran in, then each file.
// The original of the nth is the file named n. Once committed, it only leads to the stand-ins.
struct stash {
    char *folder; // held for as long as its huddle or a build of that huddle lives
    int journal;  // locked for as long as its huddle lives
    struct stash_entry {
        char *path, *original;
    } * entries;
    struct name_map *by_path;
};

char **stash_bases(void); // an array of the folders that may hold stashes, the best first
struct stash *stash_new(char *folder, int journal); // takes over both
struct stash_entry *stash_add_entry(struct stash *stash, const char *path);
bool stash_entry_is_untouched(const struct stash_entry *entry);
void stash_remove_stand_ins(const char *file);
