// profile_unit.h: what the weights of a profile's samples count, and whether two profiles' agree.
//
// A unit is a word that can follow a number: one of these, or an event such as "cycles" or "Ir".
#pragma once

#include "capture/profile.h"

#define WEIGHT_NS "ns"           // of CPU time
#define WEIGHT_SAMPLES "samples" // a plain count
#define WEIGHT_EVENTS "events"   // of a kind that the file does not name
#define WEIGHT_MIXED "mixed units"

const char *profile_unit(const struct profile *profile);
bool profile_is_timed(const struct profile *profile);

// Counts with fractions are held as thousandths, millionths or billionths. These go between such a
// unit and its parts to a sample, which are 1 for WEIGHT_SAMPLES and 0 for any other unit.
uint64_t unit_parts(const char *unit);
const char *unit_of_parts(uint64_t parts);
// How many calls a weight counts as, beside counted ones. Events count as nanoseconds do.
uint64_t profile_calls_worth(const struct profile *profile, uint64_t weight);

// The unit of a sum: the finer, if both are parts of a sample.
const char *unit_of_sum(const char *a, const char *b);
// What a weight is multiplied by on its way into such a sum.
uint64_t unit_factor(const char *unit, const char *of_sum);
void profile_convert(struct profile *profile, const char *unit_of_sum);

// What a profile measured, as far as that decides whether its numbers go with another's.
struct profile_kind {
    const char *path, *mode;
    const char *unit; // NULL without samples
    bool has_first_calls, has_calls;
};

// Its strings are copies in the arena.
struct profile_kind profile_kind_of(const struct profile *profile, const char *path,
                                    struct arena *arena);
bool units_differ(const struct profile_kind *a, const struct profile_kind *b);
// "a.hud is in ns, but b.perf in cycles", or NULL if their numbers mean the same. To be freed.
char *kinds_difference(const struct profile_kind *a, const struct profile_kind *b);

// Gives both one unit, if need be by weighing each sample as 1, and warns if they are not alike.
void profiles_make_comparable(struct profile *old, const char *old_path, struct profile *new,
                              const char *new_path);
