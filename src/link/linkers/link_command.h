// link_command.h: a linker's command line, understood as far as ordering needs.
#pragma once

#include "base/error.h"

struct link_input {
    char *path;
    size_t argument;       // where it stands
    size_t argument_count; // 2 for `-l foo`
    bool is_whole_archive;
};

struct link_command {
    char **arguments;   // array: the linker, then its arguments with response files expanded
    size_t fixed_count; // of those at the front that must stay there
    bool had_response_file;
    const char *output;
    const char *dependency_file; // or NULL
    const char **wanted_symbols; // array: those that archives must supply, used or not
    bool has_own_script;
    const char *own_order; // the file of an order that the build passes itself, or NULL
    bool is_final;         // links a program or library, rather than an object or nothing at all
    struct link_input *inputs; // array: files named, and the libraries that -l finds
};

struct link_command link_command_parse(char *const *argv);
struct link_command link_command_copy(const struct link_command *command);
void link_command_cleanup(struct link_command *command);

// Adds an array of arguments in front of the command's own, but not to its `inputs`.
void link_command_add(struct link_command *command, char *const *arguments);
// These change the arguments alone. A copy has the other members up to date.
void link_command_insert(struct link_command *command, size_t at, const char *argument);
// Wherever it is an argument. With NULL for the new one, it is removed.
void link_command_replace(struct link_command *command, const char *old, const char *new);

// Whether an option is given, with one dash, two or -z, with or without a value.
bool link_command_has(const struct link_command *command, const char *option);

// An array of borrowed arguments that leave the symbols in, or NULL if the command's own do.
char **link_command_unstripped(const struct link_command *command);

MUST_USE struct error *link_command_run_as_it_is(const struct link_command *command,
                                                 const char *scratch_folder, int *status);
// Runs the linker with `extra` in front of `arguments`, leaving out any order that the build
// passes itself. Both are arrays, and `arguments` starts as the command's own do.
MUST_USE struct error *link_command_run(const struct link_command *command, char *const *arguments,
                                        char *const *extra, const char *scratch_folder,
                                        int *status);
