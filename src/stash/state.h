// state.h: what the parts of the stash share.
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/files/attributes.h"

#include <pthread.h>

#define JOURNAL_NAME "journal"
#define COMMITTED_NAME "committed" // the journal, once it only leads to the slots

// Tells one state of a file from another. All zero for a missing one.
struct file_state {
    uint64_t device, inode, size, modified_ns;
};
struct file_state file_state_of(const char *path);
bool file_is_in_state(const char *path, const struct file_state *state);

enum entry_kind {
    ENTRY_REPLACED, // by huddle, and goes back whatever is in its place
    ENTRY_BUILDING, // by the build that is running
    ENTRY_BUILT,    // by an earlier one, and goes back if it is still as that left it
};

struct stash_entry {
    char *path;
    enum entry_kind kind;
    uint64_t number;
    char *original;          // in the stash, by that number; NULL if there was no file
    char *kept;              // a name for the original inode, where `original` is only a copy
    struct file_state first; // of the original
    struct file_state built;
    bool has_other_names;
    struct attributes attributes;
};

// The latest build that has the hook.
struct stash_build {
    char *folder, *spared; // NULL before the first; "" to spare nothing
    int64_t began_ns;
};

struct stash {
    char *folder; // held for as long as its huddle, a build of that huddle or its watchdog lives
    char *project;
    int journal; // locked for as long as its huddle lives
    struct stash_entry *entries;
    struct name_map *by_path;
    uint64_t next_number;
    struct stash_build build;

    int watchdog; // a socket to it, or -1
    int listener; // for the hook, or -1
    int stop;     // an event that ends the thread which answers it
    pthread_t answerer;
    struct error *refusal; // why the first write was refused
};

// stash.c
char **stash_bases(void); // an array of the folders that may hold stashes, the best first
struct stash *stash_new(char *folder, int journal); // takes over both
struct stash_entry *stash_find(const struct stash *stash, const char *path);
// Takes over the entry, which replaces any other for its path.
struct stash_entry *stash_put(struct stash *stash, struct stash_entry *entry);
void stash_forget_entries(struct stash *stash); // and removes their slots
void stash_free(struct stash *stash);

// stash_journal.c: an entry is written whole each time that it changes.
MUST_USE struct error *journal_add_project(struct stash *stash);
MUST_USE struct error *journal_add_entry(struct stash *stash, const struct stash_entry *entry);
MUST_USE struct error *journal_add_build(struct stash *stash);
MUST_USE struct error *journal_sync(const struct stash *stash);
bool journal_load(struct stash *stash, const char *name);

// stash_entry.c
// Adds an entry for the file as it is now, or for its absence. `is_doomed` says that its name is
// about to be removed or replaced, and so that nothing will write to this inode.
MUST_USE struct error *stash_save(struct stash *stash, const char *path, enum entry_kind kind,
                                  bool is_doomed);
// Makes sure that writing to the file will not change the original.
MUST_USE struct error *entry_unshare(const struct stash_entry *entry);
// Before huddle removes or replaces the file: keeps an inode that could not be linked to.
void entry_keep_inode(const struct stash_entry *entry);
bool entry_needs_restoring(const struct stash_entry *entry);
MUST_USE struct error *entry_restore(const struct stash *stash, const struct stash_entry *entry);
void entry_cleanup(struct stash_entry *entry);

// stash_products.c
MUST_USE struct error *products_listen(struct stash *stash);
MUST_USE struct error *products_start_answering(struct stash *stash);
void products_stop_answering(struct stash *stash);

// stash_recovery.c
MUST_USE struct error *stash_start_watchdog(struct stash *stash);
void stash_dismiss_watchdog(struct stash *stash); // closes the journal, and waits for it to end
