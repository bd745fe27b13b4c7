// scopes.h: zones, memory zones, frames and functions seen alike, as paths that have metrics.
//
// That is all it takes to pick some by name, compare two captures, or hold one to a budget.
#pragma once

#include "analyze/functions/totals.h"
#include "analyze/zones/playback.h"

enum scope_kind {
    SCOPE_FUNCTIONS,
    SCOPE_ZONES,
    SCOPE_MEMORY,
    SCOPE_FRAMES, // all of one name are one scope, whose memory is that of the worst
    SCOPE_NONE,   // for a table of a playback that has no zones in it
    SCOPE_GPU,    // for a table of a GPU frame, which has events in their place
};

struct scope {
    const char *path;
    uint32_t id; // of its function, its node, or its frames' name
    struct zone time;
    struct memory_zone memory;
    const char *key; // the path, and for a zone its family, as in "Load (span)"
};

struct scopes {
    enum scope_kind kind;
    struct scope *items; // array
    const char *unit;    // of functions' total and self, if those are no times
    struct arena arena;
};

#define FRAMES_PATH "frames" // they are known as frames/NAME
const char *frame_name(const struct playback *playback, uint32_t name);

// Both borrow from their arguments.
struct scopes scopes_of_playback(const struct playback *playback, enum scope_kind kind);
struct scopes scopes_of_functions(const struct totals *totals, const char *const *labels);
void scopes_cleanup(struct scopes *scopes);

// An array of those whose path ends in the names of `pattern`, or is them if it starts with a
// slash; a key does too. Names can hold any character, so it is a glob only if nothing is called
// just that.
const struct scope **scopes_matching(const struct scopes *scopes, const char *pattern);
// "its zones are a, b, c and 4 more", as a hint. The caller frees it.
char *scopes_offer(const struct scopes *scopes);
const char *scope_noun(enum scope_kind kind);
const char *scope_label(const struct scope *scope); // for people: it says so of a span or a wait

// Finds the scopes of one capture by those of another. Each can be taken once, as slashes in names
// can make two paths alike.
struct name_map *scopes_index(const struct scopes *scopes);
const struct scope *scopes_take(const struct scopes *scopes, struct name_map **index,
                                const struct scope *like);
