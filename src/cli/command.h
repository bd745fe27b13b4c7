// command.h: huddle's commands. A new one is one file and one row.
#pragma once

#include "base/error.h"

struct option_spec;

struct invocation {
    const struct command *command;
    char **operands; // what is left of the command line, NULL-terminated
    int status;      // a wait status for huddle to end with, if there is no error
};

struct command {
    const char *name;
    const char *summary;
    const char *examples;
    const char *usage;
    const char *details;
    bool runs_program; // its operands are a command line, so options end at the first of them
    const struct option_spec *options; // up to a zeroed row; they are set before `run`
    struct error *(*run)(struct invocation *invocation);
};

#define EACH_COMMAND(ROW) \
    ROW(explain)          \
    ROW(optimize)         \
    ROW(trial)            \
    ROW(record)           \
    ROW(view)             \
    ROW(report)           \
    ROW(merge)            \
    ROW(export)           \
    ROW(order)            \
    ROW(relink)           \
    ROW(check)            \
    ROW(refresh)          \
    ROW(compare)

#define DECLARE_COMMAND(name) extern const struct command command_##name;
EACH_COMMAND(DECLARE_COMMAND)
#undef DECLARE_COMMAND

extern const struct command *const all_commands[]; // NULL-terminated

#define HUDDLE_PITCH "makes a native program start faster by relinking it, and proves that it did"
#define HUDDLE_EXAMPLES                                                      \
    "  huddle explain -- ./app --version                  where it goes\n"   \
    "  huddle optimize --build make -- ./app --version    the whole loop\n"  \
    "  huddle record -o app.hud -- ./app                  or step by step\n" \
    "  huddle order app.hud\n"                                               \
    "  cp app app.old && huddle relink -- make\n"                            \
    "  huddle compare --cold ./app.old ./app\n"
