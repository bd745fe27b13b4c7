// agents.h: records a program and all that it starts through an agent in each process, with no
// tracer attached. See runtime/agent/protocol.h.
#pragma once

#include "record/agent/entering.h"

struct agents;
struct agents *agents_new(struct module_table *table);
void agents_free(struct agents *agents); // NULL is fine

int agents_doorbell(const struct agents *agents);
// Answers what the agents have sent. The owner must act on the three below before it serves again:
// the thread that got there is held for no longer.
void agents_serve(struct agents *agents);
bool agents_reached_from(const struct agents *agents);
bool agents_reached_until(const struct agents *agents);
bool agents_gave_way(const struct agents *agents); // to a program that rewrites counted code

void agents_open_window(struct agents *agents);
// Brings the module table's profile up to date, and adds the calls to it.
void agents_publish(struct agents *agents);
// Records no more. The programs get their code back when it next serves.
void agents_stop(struct agents *agents);
bool agents_are_busy(const struct agents *agents); // some process has one, or is on its way to
size_t agents_missed_programs(const struct agents *agents);
