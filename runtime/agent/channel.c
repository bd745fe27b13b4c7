// SPDX-License-Identifier: 0BSD
// Messages to huddle.
#include "agent.h"

#include <linux/futex.h>
#include <time.h>

enum {
    SPINS_BEFORE_SLEEP = 4000,
    NAP_NS = 20000000, // after which it looks whether huddle has died
};

__attribute__((section(".bss.state"))) struct agent_state state;

bool huddle_listens(void)
{
    return !state.is_removed && (LOAD(state.channel->listener) & FUTEX_TID_MASK);
}

static void knock(void)
{
    struct agent_channel *channel = state.channel;
    ADD(channel->knocks, 1);
    if (!LOAD(channel->is_awake) && !state.is_restricted)
        SYSTEM_CALL(SYS_futex, (uintptr_t)&channel->knocks, FUTEX_WAKE, 1);
}

void stop_making_calls(void)
{
    STORE(state.channel->needs_polling, true);
    ADD(state.channel->knocks, 1);
    SYSTEM_CALL(SYS_futex, (uintptr_t)&state.channel->knocks, FUTEX_WAKE, 1);
    state.is_restricted = true;
}

// Returns soon after huddle's count of answers has moved on.
static void await_answer(uint32_t answers)
{
    static const struct timespec nap = {0, NAP_NS};
    struct agent_channel *channel = state.channel;
    for (int spins = 0; spins < SPINS_BEFORE_SLEEP; spins++) {
        if (LOAD(channel->answers) != answers)
            return;
        cpu_relax();
    }
    if (state.is_restricted)
        return;
    ADD(channel->sleepers, 1);
    SYSTEM_CALL(SYS_futex, (uintptr_t)&channel->answers, FUTEX_WAIT, answers, (uintptr_t)&nap);
    ADD(channel->sleepers, -1);
}

static bool advance(uint8_t *phase, uint8_t from, uint8_t to)
{
    return __atomic_compare_exchange_n(phase, &from, to, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static struct agent_message *claim(void)
{
    struct agent_channel *channel = state.channel;
    while (huddle_listens()) {
        uint32_t answers = LOAD(channel->answers);
        uint64_t sequence = ADD(channel->next_sequence, 1), index = sequence % AGENT_MESSAGES;
        if (advance(&channel->phases[index], AGENT_FREE, AGENT_FILLING)) {
            channel->messages[index].sequence = sequence;
            return &channel->messages[index];
        }
        if (LOAD(channel->phases[index]) == AGENT_READY) { // they are all in use
            knock();
            await_answer(answers);
        }
    }
    return NULL;
}

static inline void post(struct agent_message *message, enum agent_news news, uint64_t a, uint64_t b,
                        uint64_t c, uint64_t d)
{
    struct timespec now = {0};
    message->thread = 0;
    if (!state.is_restricted) {
        SYSTEM_CALL(SYS_clock_gettime, CLOCK_MONOTONIC, (uintptr_t)&now);
        message->thread = (uint32_t)SYSTEM_CALL(SYS_gettid, 0);
    }
    message->time_ns = (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec);
    message->news = news;
    message->arguments[0] = a;
    message->arguments[1] = b;
    message->arguments[2] = c;
    message->arguments[3] = d;
    STORE(state.channel->phases[message - state.channel->messages], AGENT_READY);
}

// Calls are counted faster once huddle knows that a function has its patch.
void tell(enum agent_news news, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    struct agent_message *message = claim();
    if (!message)
        return;
    post(message, news, a, b, c, d);
    if (state.counts_calls || (message - state.channel->messages) % (AGENT_MESSAGES / 4) == 0)
        knock();
}

static void run_errand(uint64_t sequence)
{
    struct agent_errand *errand = &state.channel->errand;
    if (LOAD(errand->phase) != AGENT_READY || errand->sequence != sequence ||
        !advance(&errand->phase, AGENT_READY, AGENT_TAKEN))
        return;
    errand->result = cpu_system_call(errand->number, errand->arguments);
    STORE(errand->phase, AGENT_FREE);
}

void ask(enum agent_news news, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    struct agent_channel *channel = state.channel;
    struct agent_message *message = claim();
    if (!message)
        return;
    struct agent_sender sender = {message->sequence, &state};
    message->sender = &sender;
    post(message, news, a, b, c, d);
    knock();
    for (;;) {
        uint32_t answers = LOAD(channel->answers);
        if (LOAD(channel->phases[message - channel->messages]) < AGENT_READY ||
            LOAD(message->sequence) != sender.sequence || !huddle_listens())
            return;
        run_errand(sender.sequence);
        await_answer(answers);
    }
}
