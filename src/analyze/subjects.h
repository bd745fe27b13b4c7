// subjects.h: zones, memory zones, frames and functions seen alike, as paths that have figures.
//
// That is all it takes to pick some by name, compare two captures, or hold one to a budget.
#pragma once

#include "analyze/playback.h"
#include "analyze/totals.h"

enum subject_kind {
    SUBJECT_FUNCTIONS,
    SUBJECT_ZONES,
    SUBJECT_MEMORY,
    SUBJECT_FRAMES, // all of one name are one subject, whose memory is that of the worst
    SUBJECT_NONE,   // for a table of a playback that has no zones in it
    SUBJECT_GPU,    // for a table of a GPU frame, which has events in their place
};

struct subject {
    const char *path;
    uint32_t id; // of its function, its node, or its frames' name
    struct zone time;
    struct memory_zone memory;
};

struct subjects {
    enum subject_kind kind;
    struct subject *items; // array
    struct arena arena;
};

#define FRAMES_PATH "frames" // they are known as frames/NAME
const char *frame_name(const struct playback *playback, uint32_t name);

// Both borrow from their arguments.
struct subjects subjects_of_playback(const struct playback *playback, enum subject_kind kind);
struct subjects subjects_of_functions(const struct totals *totals, const char *const *labels);
void subjects_cleanup(struct subjects *subjects);

// An array of those whose path ends in the names of `pattern`, or is them if it starts with a
// slash. Names can hold any character, so it is a glob only if nothing is called just that.
const struct subject **subjects_matching(const struct subjects *subjects, const char *pattern);
// "its zones are a, b, c and 4 more", as a hint. The caller frees it.
char *subjects_offer(const struct subjects *subjects);
const char *subject_noun(enum subject_kind kind);

// Finds subjects by path. Each can be taken once, as slashes in names can make two paths alike.
struct name_map *subjects_index(const struct subjects *subjects);
const struct subject *subjects_take(const struct subjects *subjects, struct name_map **index,
                                    const char *path);
