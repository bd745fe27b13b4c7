// namesakes.h: following an order's names into a build that has renamed their functions.
//
// A name that is still there keeps its function. One that is gone gets those that differ from it
// only in a hash or a suffix, and are not listed themselves. That can be many: Rust's legacy names
// tell the instances of a generic function apart by their hashes alone, and many even have one
// size. So <Module>.linkorder.namesakes describes each listed function that could be mistaken:
//
//   NAME COUNT SIZE CALL
//
// COUNT is of the functions with such a name. CALL is how far into its caller the first call to it
// ends, among the functions that are listed before it; or 0.
#pragma once

#include "base/files/lines.h"
#include "symbols/name_index.h"

#define NAMESAKES_SUFFIX ".linkorder.namesakes"

struct namesakes {
    struct namesake {
        const char *key;
        uint64_t count, size, call;
    } * by_name; // map
    struct lines lines;
};

// The file is only a help, so what cannot be read is skipped.
struct namesakes namesakes_read(const char *path);
void namesakes_cleanup(struct namesakes *namesakes);

struct call_site {
    size_t caller, callee; // indexes into the binary's functions
    uint64_t end;          // from the caller's start
};
// An array of the direct calls to functions that have hashes or counters, by caller.
struct call_site *call_sites_read(const struct binary *binary, const char *path);

// `names` is the order, an array, and `spellings` what its file has for each, which it borrows.
// `earlier` is for the same order, or NULL: another layout shows a few other calls, which is no
// reason to change.
struct namesakes namesakes_of(const char *const *names, const char *const *spellings,
                              const struct binary *binary, const struct call_site *calls,
                              const struct namesakes *earlier);
// It leaves `out` empty if there is nothing to say.
void namesakes_write(uint8_t **out, const struct namesakes *namesakes);

bool names_can_change(const char *const *names); // any in the array
bool names_have_hashes(const char *const *names);

// It borrows all three. `namesakes` may be NULL.
struct follower *follower_new(const char *const *names, const struct namesakes *namesakes,
                              const struct binary *binary);
void follower_free(struct follower *follower);
DEFINE_CLEANUP(follower, follower_free)

// As name_index_find(), for each of the names in turn.
enum name_match follower_find(struct follower *follower, const char *name, size_t **found);
