// manual.h: the manual page and the shells' completions, written from the commands' own tables.
#pragma once

#include "cli/options.h"

// Prints to stdout: what opens the file, then each command, then what closes it.
struct manual_format {
    const char *name;
    void (*open)(void);
    void (*describe)(const struct command *command);
    const char *close;
};

extern const struct manual_format manual_man, manual_bash, manual_zsh, manual_fish;

MUST_USE struct error *manual_print(const char *format_name); // which may be NULL

// What a shell should offer as an option's value.
enum value_kind {
    VALUE_NONE, // a flag
    VALUE_CHOICE,
    VALUE_FILE,
    VALUE_FOLDER,
    VALUE_COMMAND,
    VALUE_PID,
    VALUE_OTHER,
};
enum value_kind value_kind_of(const struct option_spec *spec);

void manual_print_choices(const struct option_spec *spec); // with blanks between them
// Prints the text with a backslash before each of `special`, and each ' as `quote`.
void manual_print_escaped(const char *text, const char *special, const char *quote);
