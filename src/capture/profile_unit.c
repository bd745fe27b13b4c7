#include "capture/profile_unit.h"

#include "base/array.h"
#include "base/terminal.h"
#include "base/text.h"

static const struct {
    const char *unit;
    uint64_t parts;
} fractions[] = {
    {WEIGHT_SAMPLES, 1},
    {"thousandths", 1000},
    {"millionths", 1000000},
    {"billionths", 1000000000},
};

const char *profile_unit(const struct profile *profile)
{
    return profile->unit ?: WEIGHT_NS;
}

bool profile_is_timed(const struct profile *profile)
{
    return text_equal(profile_unit(profile), WEIGHT_NS);
}

uint64_t unit_parts(const char *unit)
{
    for (size_t i = 0; i < COUNT_OF(fractions); i++)
        if (text_equal(unit, fractions[i].unit))
            return fractions[i].parts;
    return 0;
}

const char *unit_of_parts(uint64_t parts)
{
    for (size_t i = 0; i < COUNT_OF(fractions); i++)
        if (parts == fractions[i].parts)
            return fractions[i].unit;
    return NULL;
}

uint64_t profile_calls_worth(const struct profile *profile, uint64_t weight)
{
    return weight / MAX(unit_parts(profile_unit(profile)), 1) / NS_PER_CALL;
}

uint64_t profile_weight(const struct profile *profile)
{
    if (profile->merged_count)
        return profile->merged_weight;
    uint64_t calls = 0, sampled = 0;
    EACH (call, profile->calls)
        count_add(&calls, call->count);
    EACH (sample, profile->samples)
        count_add(&sampled, sample->weight);
    return MAX(MAX(calls, profile_calls_worth(profile, sampled)),
               MAX(arrlenu(profile->first_calls), 1));
}

const char *unit_of_sum(const char *a, const char *b)
{
    if (text_equal(a, b))
        return a;
    return unit_parts(a) && unit_parts(b) ? unit_of_parts(MAX(unit_parts(a), unit_parts(b)))
                                          : WEIGHT_MIXED;
}

uint64_t unit_factor(const char *unit, const char *of_sum)
{
    return unit_parts(unit) ? MAX(unit_parts(of_sum) / unit_parts(unit), 1) : 1;
}

void profile_convert(struct profile *profile, const char *unit_of_sum)
{
    uint64_t factor = unit_factor(profile_unit(profile), unit_of_sum);
    if (factor > 1)
        EACH (sample, profile->samples)
            if (__builtin_mul_overflow(sample->weight, factor, &sample->weight))
                sample->weight = UINT64_MAX;
    profile->unit = arena_strdup(&profile->arena, unit_of_sum);
}

struct profile_kind profile_kind_of(const struct profile *profile, const char *path,
                                    struct arena *arena)
{
    return (struct profile_kind){
        arena_strdup(arena, path),
        arena_strdup(arena, profile->mode && *profile->mode ? profile->mode : "unknown"),
        profile->samples ? arena_strdup(arena, profile_unit(profile)) : NULL,
        profile->first_calls,
        profile->calls,
    };
}

bool units_differ(const struct profile_kind *a, const struct profile_kind *b)
{
    return a->unit && b->unit && text_equal(unit_of_sum(a->unit, b->unit), WEIGHT_MIXED);
}

// Samples in one unit are alike whatever took them, and so are first calls. Counts of calls are
// not: one mode has them all, and another those in its bursts.
static bool modes_differ(const struct profile_kind *a, const struct profile_kind *b)
{
    return !text_equal(a->mode, b->mode) && (a->has_calls || b->has_calls || !a->unit != !b->unit ||
                                             a->has_first_calls != b->has_first_calls);
}

char *kinds_difference(const struct profile_kind *a, const struct profile_kind *b)
{
    if (units_differ(a, b) && text_equal(a->unit, b->unit))
        return text_format("%s and %s are each in %s", a->path, b->path, a->unit);
    if (units_differ(a, b))
        return text_format("the units differ: %s is in %s, and %s in %s", a->path, a->unit, b->path,
                           b->unit);
    if (modes_differ(a, b))
        return text_format("the modes differ: %s is of %s, and %s of %s", a->path, a->mode, b->path,
                           b->mode);
    return NULL;
}

static void weigh_by_count(struct profile *profile)
{
    EACH (sample, profile->samples)
        sample->weight = sample->count;
    EACH (cost, profile->call_costs)
        cost->weight = cost->count;
    profile->unit = WEIGHT_SAMPLES;
}

void profiles_make_comparable(struct profile *old, const char *old_path, struct profile *new,
                              const char *new_path)
{
    CLEANUP(arena) struct arena arena = {0};
    struct profile_kind a = profile_kind_of(old, old_path, &arena),
                        b = profile_kind_of(new, new_path, &arena);
    AUTO_FREE char *difference = kinds_difference(&a, &b);
    if (difference)
        warn_of(
            error_hint(error_new("%s; %s", difference,
                                 units_differ(&a, &b) ? "only their counts of samples are compared"
                                                      : "a change may come from that alone"),
                       "record both in the same way"));
    if (units_differ(&a, &b)) {
        weigh_by_count(old);
        weigh_by_count(new);
    } else if (a.unit || b.unit) {
        const char *unit = unit_of_sum(a.unit ?: b.unit, b.unit ?: a.unit);
        profile_convert(old, unit);
        profile_convert(new, unit);
    }
}
