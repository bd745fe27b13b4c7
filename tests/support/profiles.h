// profiles.h: small profiles, built by the names of their functions.
#pragma once

#include "fixture.h"

#include "capture/capture.h"

// The function of that name in the newest module, which is added if it is new.
static inline uint32_t function_named(struct profile *profile, const char *name)
{
    EACH (function, profile->functions)
        if (function->symbol.name_count && text_equal(function->symbol.names[0], name))
            return (uint32_t)(function - profile->functions);
    uint64_t start = 0x1000;
    for (const char *at = name; *at; at++)
        start += (uint64_t)(unsigned char)*at << (4 + 7 * ((at - name) % 5));
    return profile_add_function(profile, (uint32_t)arrlen(profile->modules) - 1,
                                &(struct function){start, 16, (const char *[]){name}, 1, true});
}

static inline struct profile profile_of(const char *mode, const char *path, uint64_t build)
{
    struct profile profile = {.mode = mode, .program = path};
    profile_add_module(&profile, &(struct profile_module){path, build_id_of_code(build)});
    return profile;
}

static inline void add_first_call(struct profile *profile, const char *name)
{
    arrput(profile->first_calls, ((struct first_call){function_named(profile, name)}));
}

static inline void add_calls(struct profile *profile, const char *caller, const char *callee,
                             uint64_t count, uint32_t site, uint32_t flags)
{
    struct call_count call = {function_named(profile, caller), 0, site, flags, count};
    call.callee = function_named(profile, callee);
    arrput(profile->calls, call);
}

// One sample of a millisecond. The stack is from its outermost function on.
#define ADD_SAMPLE(profile, ...) add_sample(profile, (const char *const[]){__VA_ARGS__, NULL})
static inline void add_sample(struct profile *profile, const char *const *stack)
{
    uint32_t frame = NO_FRAME;
    for (; *stack; stack++) {
        struct frame inner = {function_named(profile, *stack), frame};
        frame = (uint32_t)arrlen(profile->frames);
        arrput(profile->frames, inner);
    }
    arrput(profile->samples, ((struct stack_sample){frame, .count = 1, .weight = 1000000}));
}

// Writes the profile and frees it.
static inline void save(const char *path, struct profile *profile)
{
    assert_ok(capture_write(path, profile));
    profile_cleanup(profile);
}

static inline struct profile load(const char *path)
{
    struct profile profile = {0};
    assert_ok(capture_read(path, &profile));
    return profile;
}
