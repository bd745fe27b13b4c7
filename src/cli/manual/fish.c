// Completions for fish.
#include "cli/manual/manual.h"

#include <stdio.h>

static void end_with_description(const char *text)
{
    fputs(" -d '", stdout);
    manual_print_escaped(text, "\\", "\\'");
    puts("'");
}

static void open_script(void)
{
    puts("# Completions for fish, from `huddle --generate fish`.\n\n"
         "# Whether the cursor is among this command's own arguments.\n"
         "function __huddle_in\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = $argv[1]; and not contains -- -- $words\n"
         "end\n\n"
         "function __huddle_program\n"
         "    set -l words (commandline -opc)\n"
         "    set -l dashes (contains -i -- -- $words); or return\n"
         "    set -e words[1..$dashes]\n"
         "    set -l line (string escape -- $words) (commandline -ct)\n"
         "    complete -C \"$line\"\n"
         "end\n\n"
         "set -l first 'test (count (commandline -opc)) = 1; or __huddle_in help'\n"
         "complete -c huddle -l help -d 'show examples and options' -n 'not contains -- -- "
         "(commandline -opc)'\n"
         "complete -c huddle -n $first -l version -d 'show the version'");
    for (size_t i = 0; all_commands[i]; i++) {
        printf("complete -c huddle -n $first -f -a %s", all_commands[i]->name);
        end_with_description(all_commands[i]->summary);
    }
}

static void describe(const struct command *command)
{
    static const char *const actions[] = {[VALUE_NONE] = "",
                                          [VALUE_CHOICE] = " -x -a '",
                                          [VALUE_FILE] = " -r",
                                          [VALUE_FOLDER] = " -x -a '(__fish_complete_directories)'",
                                          [VALUE_COMMAND] = " -x -a '(__fish_complete_command)'",
                                          [VALUE_PID] = " -x -a '(__fish_complete_pids)'",
                                          [VALUE_OTHER] = " -x"};
    putchar('\n');
    if (command->runs_program)
        printf("complete -c huddle -n '__fish_seen_subcommand_from %s' -a '(__huddle_program)'\n",
               command->name);
    for (const struct option_spec *spec = command->options; spec->name; spec++) {
        printf("complete -c huddle -n '__huddle_in %s'", command->name);
        if (spec->letter)
            printf(" -s %c", spec->letter);
        printf(" -l %s%s", spec->name, actions[value_kind_of(spec)]);
        if (spec->choices) {
            manual_print_choices(spec);
            putchar('\'');
        }
        end_with_description(spec->help);
    }
}

const struct manual_format manual_fish = {"fish", open_script, describe, ""};
