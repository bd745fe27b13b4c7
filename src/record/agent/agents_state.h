// agents_state.h: what agents.c, which takes orders and messages, shares with entering.c, which
// puts agents in.
#pragma once

#include "record/agent/area.h"

struct agents {
    struct module_table *module_table;
    struct channel **channels; // array
    int doorbell;
    struct counter counter;
    struct sandbox sandbox;
    uint32_t last_family;
    struct exec_map {
        pid_t key; // a thread that is traced until its exec has succeeded or failed
        struct inheritance {
            struct agent_limit limits[2];
        } value;
    } * execs;

    struct message *messages; // array: taken, and not yet dealt with from `next_message` on
    size_t next_message;
    bool holds_last; // the one before that is yet to be answered
    size_t missed_programs;
    bool is_attached, is_stopped, reached_from, reached_until, gave_way;
};
