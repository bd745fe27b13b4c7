// index.h: a capture's timeline as lanes.
//
// It is built on a thread of its own, and can be read while it grows. That of a large capture is
// kept in the user's cache folder, for the next time.
#pragma once

#include "capture/profile.h"
#include "view/lane.h"

#include <jansson.h>
#include <pthread.h>

struct timeline_index {
    struct lane_store store;
    struct lane *lanes; // array
    json_t *outline;    // what indexer_outline gives, once the index is complete
    char *command;      // see title_of()
    bool has_functions; // the capture has more than its timeline

    struct indexer *indexer; // NULL once it is complete
    char *cache_path;        // or NULL
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock, turnstile;
};

// Leaves `out` NULL if the profile has nothing in time. `path` is the one file that the profile was
// read from, or NULL. The profile must outlive the index, and `notices` is an array to add to.
MUST_USE struct error *index_start(const struct profile *profile, const char *path,
                                   char *const *notices, struct timeline_index **out);
// NULL unless that very file was indexed before.
struct timeline_index *index_from_cache(const char *path);
void index_wait(struct timeline_index *index);
bool index_is_complete(struct timeline_index *index);
void index_free(struct timeline_index *index); // which waits too; NULL is fine
DEFINE_CLEANUP(timeline_index, index_free)

// Around any reading.
void index_lock(struct timeline_index *index);
void index_unlock(struct timeline_index *index);
// A new reference.
json_t *index_outline(const struct timeline_index *index);

// The text that a message's or a sample's value stands for. It lasts until `buffer` is used again.
const char *index_text(const struct timeline_index *index, uint64_t value, uint8_t **buffer);
double plot_value_of(uint64_t sortable);
