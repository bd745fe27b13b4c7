#include "stacks.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    BUCKET_BITS = 12,
    RESERVED_STACKS = 512,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct zone_stack *suspended[1 << BUCKET_BITS], *spare;
static uint32_t last_serial;

static struct zone_stack **bucket_of(uint64_t fiber)
{
    return &suspended[fiber * 0x9e3779b97f4a7c15 >> (64 - BUCKET_BITS)];
}

static struct zone_stack *unlink_first(struct zone_stack **list)
{
    struct zone_stack *stack = *list;
    *list = stack->next;
    return stack;
}

static struct zone_stack *take_locked(uint64_t fiber)
{
    for (struct zone_stack **link = bucket_of(fiber); *link; link = &(*link)->next)
        if ((*link)->fiber == fiber)
            return unlink_first(link);
    struct zone_stack *stack = spare         ? unlink_first(&spare)
                               : IS_SEALED() ? MAP_FAILED
                                             : mmap(NULL, sizeof *stack, PROT_READ | PROT_WRITE,
                                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        return NULL;
    stack->serial = ++last_serial;
    stack->depth = stack->excess = 0;
    stack->fiber = fiber;
    return stack;
}

struct zone_stack *huddle_stack_take(uint64_t fiber)
{
    take_lock(&lock);
    struct zone_stack *stack = take_locked(fiber);
    pthread_mutex_unlock(&lock);
    return stack;
}

void huddle_stack_give_back(struct zone_stack *stack)
{
    take_lock(&lock);
    struct zone_stack **list = stack->fiber && stack->depth ? bucket_of(stack->fiber) : &spare;
    stack->next = *list;
    *list = stack;
    pthread_mutex_unlock(&lock);
}

void huddle_stacks_reserve(void)
{
    struct zone_stack *stacks = mmap(NULL, RESERVED_STACKS * sizeof *stacks, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; stacks != MAP_FAILED && i < RESERVED_STACKS; i++)
        huddle_stack_give_back(&stacks[i]);
}

// If another thread held the lock, the lists may be half changed.
void huddle_stacks_after_fork(void)
{
    if (pthread_mutex_trylock(&lock) == 0) {
        pthread_mutex_unlock(&lock);
        return;
    }
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    memset(suspended, 0, sizeof suspended);
    spare = NULL;
}
