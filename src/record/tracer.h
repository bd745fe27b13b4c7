// tracer.h: follows a program and all that it starts, and takes note of each first call.
//
// Every watched function begins with a breakpoint, which is taken out when it is first hit. The
// tracer does no waiting of its own: its owner feeds it what waitpid reports.
#pragma once

#include "base/child.h"
#include "record/catalog.h"

struct tracer;

// Takes hold of a child that is not yet released, or else abandons it. If huddle dies, so do the
// tracees: their breakpoints would kill them anyway.
MUST_USE struct error *tracer_attach(struct child *child, struct catalog *catalog,
                                     struct tracer **out);
// Tries it on a child of its own.
MUST_USE struct error *tracer_check_allowed(void);
void tracer_free(struct tracer *tracer); // NULL is fine
DEFINE_CLEANUP(tracer, tracer_free)

// Deals with one event, and lets the thread go on. Events of untraced children are ignored.
void tracer_handle(struct tracer *tracer, pid_t id, int status);

// Takes all breakpoints out and starts to detach, which takes some more events.
void tracer_release(struct tracer *tracer);

bool tracer_is_recording(const struct tracer *tracer);
bool tracer_holds_threads(const struct tracer *tracer);
bool tracer_reached_until(const struct tracer *tracer);
// Whether it released the program because tracing got in its way.
bool tracer_gave_way(const struct tracer *tracer);
// The time since the program started, or until its release.
uint64_t tracer_elapsed_ns(const struct tracer *tracer);
