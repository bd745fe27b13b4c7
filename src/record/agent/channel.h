// channel.h: huddle's end of the memory that it shares with agents.
#pragma once

#include "agent/protocol.h"
#include "record/process/remote.h"

struct channel;
size_t channel_size(void);
// Takes over a file of that size. Whenever an agent knocks, `doorbell`, an eventfd, gets ready.
// NULL on failure.
struct channel *channel_open(int file, int doorbell);
// Every agent that waits goes on, as it does if huddle dies.
void channel_close(struct channel *channel);

int channel_file(const struct channel *channel);
// While huddle is awake, knocks only count.
void channel_set_awake(struct channel *channel, bool is_awake);
void channel_start_polling(struct channel *channel); // for an agent that cannot wake huddle
uint32_t channel_knocks(const struct channel *channel);

// A copy, as the program can write anything to the original.
struct message {
    struct agent_message body;
    struct channel *channel;
    size_t index;
    bool is_abandoned; // its sender has failed to run an errand
};
// Appends the new ones to an array, in their order.
void channel_take(struct channel *channel, struct message **messages);
void message_answer(const struct message *message);

// Has the sender make calls, until it is answered.
struct remote remote_of_sender(struct message *message, struct address_space *space,
                               uint64_t scratch, const struct sandbox *known);
