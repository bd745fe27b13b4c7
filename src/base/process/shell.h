// shell.h: between shell commands and argument lists.
#pragma once

#include "base/error.h"

// The text as one shell word, quoted only if it has to be. The caller frees it.
char *shell_quote(const char *text);
// A NULL-terminated argument list as one command.
char *shell_join(char *const *argv);
char *shell_join_array(char *const *words);

// The arguments that run `command` as the user's shell would, as an array of heap strings that ends
// in NULL. A command that needs no shell gets none, which keeps a shell's start-up out of its
// timing.
char **shell_arguments(const char *command);
char **shell_arguments_with_shell(const char *command); // needed or not
// The program that such a command names; NULL if it needs a shell. The caller frees it.
char *shell_program(const char *command);
// Fails if the command cannot be run again and again as it was meant.
MUST_USE struct error *shell_check(const char *command);

// Splits text at blanks, honouring quotes and backslashes, as response files are read.
char **shell_split(const char *text);
