// A command whose parameters are unknown can still be passed on. In the 64-bit calling conventions,
// a function that takes more integers and more floats than any command hands each register and
// stack slot on as it found it.
#include "track/recording.h"

#define FOUR(WORD, n) WORD(n##0), WORD(n##1), WORD(n##2), WORD(n##3)
#define ALL(INTEGER, REAL)                                                                    \
    FOUR(INTEGER, a), FOUR(INTEGER, b), FOUR(INTEGER, c), FOUR(INTEGER, d), FOUR(INTEGER, e), \
        FOUR(REAL, f), FOUR(REAL, g)
#define INTEGER(name) uintptr_t name
#define REAL(name) double name
#define NAME(name) name

typedef uintptr_t any_command(VkCommandBuffer, ALL(INTEGER, REAL));

static struct unknown {
    const char *name;
    PFN_vkVoidFunction next;
} unknowns[256];

#define STAND_IN(index)                                                                  \
    static uintptr_t stand_in_##index(VkCommandBuffer handle, ALL(INTEGER, REAL))        \
    {                                                                                    \
        return ((any_command *)mark(handle, &unknowns[index]))(handle, ALL(NAME, NAME)); \
    }
#define ADDRESS(index) stand_in_##index,

// clang-format off
#define SIXTEEN(ROW, n) \
    ROW(n##0) ROW(n##1) ROW(n##2) ROW(n##3) ROW(n##4) ROW(n##5) ROW(n##6) ROW(n##7) \
    ROW(n##8) ROW(n##9) ROW(n##a) ROW(n##b) ROW(n##c) ROW(n##d) ROW(n##e) ROW(n##f)
#define EACH_INDEX(ROW) \
    SIXTEEN(ROW, 0x0) SIXTEEN(ROW, 0x1) SIXTEEN(ROW, 0x2) SIXTEEN(ROW, 0x3) \
    SIXTEEN(ROW, 0x4) SIXTEEN(ROW, 0x5) SIXTEEN(ROW, 0x6) SIXTEEN(ROW, 0x7) \
    SIXTEEN(ROW, 0x8) SIXTEEN(ROW, 0x9) SIXTEEN(ROW, 0xa) SIXTEEN(ROW, 0xb) \
    SIXTEEN(ROW, 0xc) SIXTEEN(ROW, 0xd) SIXTEEN(ROW, 0xe) SIXTEEN(ROW, 0xf)
// clang-format on

static PFN_vkVoidFunction mark(VkCommandBuffer handle, const struct unknown *unknown)
{
    struct recording *recording = recording_of(handle);
    if (recording)
        recording->lacks = unknown->name;
    return unknown->next;
}

EACH_INDEX(STAND_IN)

PFN_vkVoidFunction hook_unknown_command(const char *name, PFN_vkVoidFunction next)
{
    static any_command *const stand_ins[] = {EACH_INDEX(ADDRESS)};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    LOCK(&lock);
    for (size_t i = 0; i < COUNT_OF(unknowns); i++) {
        if (!unknowns[i].next)
            unknowns[i] = (struct unknown){strdup(name), next};
        if (unknowns[i].next == next)
            return (PFN_vkVoidFunction)stand_ins[i];
    }
    is_recording = false; // no copy can be trusted now
    return next;
}
