// host.h: a process that has an agent in it.
//
// huddle keeps no list of these, as it does not hear of forks or exits. All that it needs to know
// of one is in the process itself.
#pragma once

#include "record/agent/channel.h"
#include "record/patch/patch.h"

struct host {
    struct address_space space;
    uint64_t address;         // of the agent's state
    struct agent_state state; // as it was read
};
void host_free(struct host *host); // NULL is fine
DEFINE_CLEANUP(host, host_free)
void hosts_cleanup(struct host ***array);

// Maps an agent, with one of an array of channels or a new one. NULL if the process cannot have
// one.
struct host *host_create(const struct remote *remote, struct channel ***channels, int doorbell);
// Its space has the id of the sending thread. NULL if that is out of huddle's reach.
struct host *host_of_sender(struct message *message, struct channel *const *channels,
                            const struct sandbox *sandbox);
// An array of all that are in reach.
struct host **hosts_find(struct channel *const *channels);
// Whether the process has an agent of another run's; and that huddle's id, or 0 if it has died.
bool process_has_agent(pid_t pid, pid_t *huddle);

bool host_refresh(struct host *host);
// Writes a part of its `state` back.
bool host_store(struct host *host, const void *part, size_t size);
#define HOST_SET(host, field, value) \
    ((host)->state.field = (value),  \
     host_store(host, &(host)->state.field, sizeof(host)->state.field))
// Raises its limits on memory by what huddle has added, which is about to be so much more.
bool host_add_bytes(struct host *host, uint64_t size);

uint64_t host_start(const struct host *host); // of the agent's code
struct agent_entries host_entries(const struct host *host);

// Whether it allows the calls that an agent makes unasked.
bool agent_can_work_in(const struct sandbox *sandbox);
// Writes to memory that is executable, and perhaps not writable.
bool remote_write_code(const struct remote *remote, uint64_t address, const void *bytes,
                       size_t size);
