// SPDX-License-Identifier: 0BSD
// agent.h: what the agent's files share.
//
// Its code may run anywhere: in a signal handler, in the loader before any relocation, or on a
// goroutine's small stack. So it takes no lock, uses little stack, and leaves errno and the vector
// registers alone.
#pragma once

#include "cpu.h"
#include "protocol.h"

#include <stddef.h>

#pragma GCC visibility push(hidden) // so that no address needs a relocation

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)
#define SYSTEM_CALL(number, ...) cpu_system_call(number, (const uint64_t[6]){__VA_ARGS__})

extern struct agent_state state;

#define EACH_PLACE(place)                                                                       \
    for (struct agent_place *place = state.areas; place < state.areas + LOAD(state.area_count); \
         place++)

static inline struct agent_site *sites_of(const struct agent_area *area)
{
    return (struct agent_site *)(area + 1);
}

// channel.c
bool huddle_listens(void);
// Both do nothing unless it does. The second runs huddle's errands until it has answered.
void tell(enum agent_news news, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
void ask(enum agent_news news, uint64_t a, uint64_t b, uint64_t c, uint64_t d);
void stop_making_calls(void);

// first_call.c
void lift_guards(const struct agent_area *area, uint64_t start, uint64_t end);

// For entry.S.
void on_first_call(const struct agent_area *area, const uint64_t *stack);
bool on_system_call(long *number_and_result, const uint64_t arguments[6]); // true if it made it
struct frame_bases;
const void *on_find_frame(uint64_t address, struct frame_bases *bases);
