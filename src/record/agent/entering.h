// entering.h: puts an agent into each new program, and an area beside each module.
//
// huddle traces a thread only from its execve to the new program's first instruction. The owner
// waits for children, and feeds this what waitpid reports.
#pragma once

#include "record/agent/host.h"
#include "record/process/attach.h"

struct agents;

// A child that is not yet released; on failure it is abandoned.
MUST_USE struct error *agents_follow_child(struct agents *agents, struct child *child);

// A running process. It may take until the deadline for one of its threads to wake.
MUST_USE struct error *agents_enter_running(struct agents *agents, pid_t pid, double deadline,
                                            struct refusal *out);
// A tracee that has stopped at its exec. Unless it is refused, it is let go.
struct refusal agents_enter(struct agents *agents, pid_t pid);
// For any other event. Returns whether it was of a thread on its way to exec.
bool agents_handle(struct agents *agents, pid_t id, int status);

// For the messages of those names.
void agents_see_mapped(struct agents *agents, struct message *message, struct host *host);
void agents_see_exec(struct agents *agents, const struct message *message, struct host *host);
void agents_see_exec_failed(struct agents *agents, pid_t thread);
