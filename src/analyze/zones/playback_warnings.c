// What a user should know before trusting the metrics of a playback.
#include "analyze/zones/playback.h"
#include "base/terminal.h"
#include "base/text.h"

#include <math.h>

enum {
    EXAMPLES_SHOWN = 3
};
static const double most_clock_error = 0.005;

const char *clock_name(const struct process_record *record)
{
    return record->clock == ZONES_CLOCK_TSC      ? "tsc"
           : record->clock == ZONES_CLOCK_CUSTOM ? "custom"
                                                 : "monotonic";
}

static void warn_of_clock(const struct process_totals *process, const char *who)
{
    const struct process_record *record = process->record;
    double claimed = (double)record->claimed_ticks_per_second;
    double error = claimed > 0 ? process->ticks_per_second / claimed - 1 : 0;
    if (record->flags & PROCESS_CLOCK_FAILED)
        warn("%s: the %s clock jumped, so CLOCK_MONOTONIC took over", who, clock_name(record));
    else if (record->backward_steps)
        warn(
            "%s: the %s clock stepped back a little, and %s event%s got the time of the one before",
            who, clock_name(record), text_count(record->backward_steps).text,
            plural(record->backward_steps));
    if (fabs(error) > most_clock_error)
        warn("%s: the %s clock runs %.1f%% %s than it claims; times go by CLOCK_MONOTONIC", who,
             clock_name(record), 100 * fabs(error), error > 0 ? "faster" : "slower");
}

static void warn_of_losses(const struct process_totals *process, const char *who)
{
    const struct process_record *record = process->record;
    uint64_t blocks = record->lost_blocks + process->damaged_blocks;
    if (blocks)
        warn_of(error_hint(
            error_new("%s: %s block%s of events %s", who, text_count(blocks).text, plural(blocks),
                      record->lost_blocks ? "could not be written" : "cannot be read"),
            "record again, to a disk that has room"));
    if (record->whole_since_ns &&
        record->whole_since_ns + record->window_ns > record->later_pairs[record->latest_pair].ns)
        warn_of(error_hint(
            error_new("%s: the flight recorder had room for the last %s, not %s", who,
                      text_seconds((double)(process->end_ns - process->start_ns) * 1e-9).text,
                      text_seconds((double)record->window_ns * 1e-9).text),
            "record fewer events or start fewer threads, or record all of the run"));
    if (record->flags & PROCESS_OUTLIVED)
        say("%s was still running when the recording ended, so its blocks are no leaks", who);
    if (record->flags & PROCESS_HID_CHILDREN)
        say("%s: any program that it ran under its seccomp filter is not recorded", who);
    if (record->dropped_events && record->flags & PROCESS_IS_SEALED)
        warn("%s: %s event%s dropped, of it or its forks: its seccomp filter forbids making room",
             who, text_count(record->dropped_events).text,
             record->dropped_events == 1 ? " was" : "s were");
    else if (record->dropped_events)
        warn("%s: %s event%s dropped: in a signal handler, over %d zones deep, before libc had "
             "started, or for want of disk space",
             who, text_count(record->dropped_events).text,
             record->dropped_events == 1 ? " was" : "s were", ZONES_MOST_DEPTH);
}

static void warn_of_misuse(const struct playback *playback, const struct process_totals *process,
                           const char *who)
{
    const char *name = name_text(&playback->names, process->first_stray_name);
    if (process->stray_leaves)
        warn_of(error_hint(error_new("%s: %s zone%s left on a thread that had not entered %s%s%s",
                                     who, text_count(process->stray_leaves).text,
                                     process->stray_leaves == 1 ? " was" : "s were",
                                     process->stray_leaves == 1 ? "it" : "them",
                                     *name ? ", such as " : "", name),
                           "mark fibers and coroutines with HUDDLE_FIBER_ENTER, or use a span"));
    if (process->unpaired_spans && !process->record->window_ns)
        warn("%s: %s span%s ended that had not begun", who,
             text_count(process->unpaired_spans).text, plural(process->unpaired_spans));
    if (process->conflicts)
        warn_of(error_hint(
            error_new("%s: %s allocation%s had the address of a live block, which then "
                      "counts as freed",
                      who, text_count(process->conflicts).text, plural(process->conflicts)),
            "report each free before it happens, and give each allocator a pool"));
}

static void warn_of_unfinished(const struct playback *playback)
{
    AUTO_STRINGS char **paths = NULL;
    for (size_t i = arrlenu(playback->zones); i-- > 0;) // the innermost first
        if (playback->zones[i].unfinished)
            arrput(paths, arrlen(paths) < EXAMPLES_SHOWN
                              ? name_tree_path(&playback->zone_tree, &playback->names, (uint32_t)i)
                              : NULL);
    AUTO_FREE char *list = text_list(paths, EXAMPLES_SHOWN);
    if (paths)
        say("unfinished, and counted up to the end: %s", list);
}

char *playback_flight_notice(const struct playback *playback)
{
    uint64_t window_ns = 0;
    EACH (process, playback->processes)
        window_ns = MAX(window_ns, process->record->window_ns);
    return window_ns ? text_format("this is a flight recording of at most the last %s: earlier "
                                   "events, and spans and blocks that began earlier, are missing",
                                   text_seconds((double)window_ns * 1e-9).text)
                     : NULL;
}

void playback_warn(const struct playback *playback)
{
    EACH (process, playback->processes) {
        AUTO_FREE char *who =
            text_format("%s (process %u)", process->record->program, process->record->pid);
        warn_of_clock(process, who);
        warn_of_losses(process, who);
        warn_of_misuse(playback, process, who);
    }
    AUTO_FREE char *flight = playback_flight_notice(playback);
    if (flight)
        say("%s", flight);
    warn_of_unfinished(playback);
    if (MAX(shlen(playback->names.texts), arrlen(playback->zones)) >= MOST_DIFFERENT_NAMES)
        warn_of(error_hint(error_new("zones past the first %s different ones count as %s",
                                     text_count(MOST_DIFFERENT_NAMES).text,
                                     name_text(&playback->names, OTHER_NAMES)),
                           "put what changes in a message, not in the zone's name"));
}
