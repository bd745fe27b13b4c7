#include "record/tracer/affinity.h"

enum {
    STREAK_TO_PIN = 8
};

static void pin(struct affinity *affinity)
{
    int cpu = sched_getcpu();
    if (cpu < 0 || sched_getaffinity(0, sizeof(cpu_set_t), &affinity->tracers_own) != 0 ||
        sched_getaffinity(affinity->thread, sizeof(cpu_set_t), &affinity->threads_own) != 0 ||
        !CPU_ISSET(cpu, &affinity->threads_own))
        return;
    CPU_ZERO(&affinity->shared);
    CPU_SET(cpu, &affinity->shared);
    affinity->is_pinned =
        sched_setaffinity(affinity->thread, sizeof(cpu_set_t), &affinity->shared) == 0;
    if (affinity->is_pinned)
        sched_setaffinity(0, sizeof(cpu_set_t), &affinity->shared);
}

void affinity_note_stop(struct affinity *affinity, pid_t thread)
{
    if (thread != affinity->thread) {
        affinity_unpin(affinity);
        affinity->thread = thread;
    }
    if (++affinity->streak == STREAK_TO_PIN && !affinity->is_forbidden)
        pin(affinity);
}

void affinity_unpin(struct affinity *affinity)
{
    affinity->streak = 0;
    if (!affinity->is_pinned)
        return;
    affinity->is_pinned = false;
    sched_setaffinity(0, sizeof(cpu_set_t), &affinity->tracers_own);
    cpu_set_t now; // someone outside the program may have set it meanwhile
    if (sched_getaffinity(affinity->thread, sizeof now, &now) == 0 &&
        CPU_EQUAL(&now, &affinity->shared))
        sched_setaffinity(affinity->thread, sizeof now, &affinity->threads_own);
}

void affinity_forbid(struct affinity *affinity)
{
    affinity_unpin(affinity);
    affinity->is_forbidden = true;
}
