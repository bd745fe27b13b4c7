#include "record/tracer.h"

#include "base/clock.h"
#include "record/tracer_state.h"

#include <sys/ptrace.h>

void tracer_open_window(struct tracer *tracer)
{
    breakpoints_arm_all(&tracer->breakpoints);
    tracer->start_time = clock_now();
}

void tracer_ask_for_samples(struct tracer *tracer, struct stacks *stacks)
{
    tracer->stacks = stacks;
    EACH_THREAD (thread, &tracer->crew)
        if (!thread->in_call && !thread->is_suspended)
            thread->owes_sample = ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0;
}

void tracer_start_bursts(struct tracer *tracer, int64_t branches)
{
    tracer->burst = branches;
    EACH_THREAD (thread, &tracer->crew)
        if (!thread->in_call && !thread->is_suspended && !thread->is_in_cache)
            thread->owes_burst = ptrace(PTRACE_INTERRUPT, thread->id, 0, 0) == 0;
}

void tracer_publish(struct tracer *tracer)
{
    EACH_THREAD (thread, &tracer->crew)
        if (thread->process->follower && thread->id == thread->process->space.pid)
            follower_gather(thread->process->follower);
    if (tracer->burst)
        branch_notes_publish(&tracer->notes);
    if (!tally_of(tracer))
        return;
    EACH_THREAD (thread, &tracer->crew)
        if (thread->id == thread->process->space.pid)
            counter_gather(thread->process->counter);
    tally_publish(&tracer->tally);
}

void tracer_release(struct tracer *tracer)
{
    if (!tracer_is_recording(tracer))
        return;
    affinity_forbid(&tracer->affinity);
    breakpoints_remove_all(&tracer->breakpoints, tracer->waiting_for_release);
}

static struct tracer *tracer_new(struct catalog *catalog)
{
    struct tracer *tracer = must_calloc(1, sizeof *tracer);
    *tracer = (struct tracer){
        .catalog = catalog,
        .breakpoints = {catalog, &tracer->crew},
        .tally = {catalog},
        .notes = {catalog},
        .start_time = clock_now(),
    };
    // A run that is timed or sampled is scheduled as it would be without huddle.
    if (!catalog->profile || catalog->selection->mode == MODE_SAMPLES)
        affinity_forbid(&tracer->affinity);
    return tracer;
}

struct error *tracer_attach(struct child *child, struct catalog *catalog, struct tracer **out)
{
    CLEANUP(tracer) struct tracer *tracer = tracer_new(catalog);
    TRY(attach_to_child(child, &tracer->crew, tally_of(tracer)));
    *out = TAKE(tracer);
    return NULL;
}

struct error *tracer_attach_running(pid_t pid, struct catalog *catalog, struct tracer **out)
{
    CLEANUP(tracer) struct tracer *tracer = tracer_new(catalog);
    TRY(attach_to_running(pid, &tracer->crew, tally_of(tracer)));
    process_map(crew_find(&tracer->crew, pid)->process, code_map_of_process(pid, catalog));
    *out = TAKE(tracer);
    return NULL;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    affinity_unpin(&tracer->affinity);
    crew_cleanup(&tracer->crew);
    tracer_publish(tracer);
    tally_cleanup(&tracer->tally);
    branch_notes_cleanup(&tracer->notes);
    hmfree(tracer->early_stops);
    free(tracer);
}

bool tracer_is_recording(const struct tracer *tracer)
{
    return !tracer->breakpoints.are_removed;
}

bool tracer_holds_threads(const struct tracer *tracer)
{
    return hmlen(tracer->crew.threads) > 0;
}

bool tracer_reached_from(const struct tracer *tracer)
{
    return tracer->reached_from;
}

bool tracer_reached_until(const struct tracer *tracer)
{
    return tracer->reached_until;
}

bool tracer_gave_way(const struct tracer *tracer)
{
    return tracer->gave_way;
}
