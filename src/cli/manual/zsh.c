// Completions for zsh: a function for its completion system.
#include "cli/manual/manual.h"

#include <stdio.h>

static const char quote[] = "'\\''";

static void open_function(void)
{
    puts("#compdef huddle\n# Completions for zsh, from `huddle --generate zsh`.\n\n"
         "local -a subcommands=(");
    for (size_t i = 0; all_commands[i]; i++) {
        printf("    '%s:", all_commands[i]->name);
        manual_print_escaped(all_commands[i]->summary, "\\", quote);
        puts("'");
    }
    puts(")\n"
         "if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
         "    _describe command subcommands || compadd -- help --help --version\n"
         "    return\n"
         "fi\n"
         "shift words\n"
         "((CURRENT--))\n"
         "case $words[1] in");
}

static void print_option(const struct option_spec *spec)
{
    static const char *const actions[] = {[VALUE_FILE] = "_files",
                                          [VALUE_FOLDER] = "_files -/",
                                          [VALUE_COMMAND] = "_cmdstring",
                                          [VALUE_PID] = "_pids",
                                          [VALUE_OTHER] = " "};
    printf("        %s", spec->list ? "\\*" : "");
    if (spec->letter)
        printf("{-%c%s,", spec->letter, spec->flag ? "" : "+");
    printf("--%s%s%s'[", spec->name, spec->flag ? "" : "=", spec->letter ? "}" : "");
    manual_print_escaped(spec->help, "\\[]:", quote);
    putchar(']');
    if (spec->choices) {
        printf(":%s:(", spec->value_name);
        manual_print_choices(spec);
        putchar(')');
    } else if (!spec->flag) {
        printf(":%s:%s", spec->value_name, actions[value_kind_of(spec)]);
    }
    puts("' \\");
}

static void describe(const struct command *command)
{
    printf("%s)\n    _arguments -S%s '--help[show examples and options]' \\\n", command->name,
           command->runs_program ? " -A '-*'" : "");
    for (const struct option_spec *spec = command->options; spec->name; spec++)
        print_option(spec);
    printf("        '%s' ;;\n", command->runs_program ? "*:::program: _normal" : "*:file:_files");
}

const struct manual_format manual_zsh = {"zsh", open_function, describe, "esac\n"};
