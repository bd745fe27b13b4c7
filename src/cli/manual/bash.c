// Completions for bash. They need no bash-completion, but use it for a program's own arguments.
#include "cli/manual/manual.h"

#include <stdio.h>

static void open_script(void)
{
    fputs("# Completions for bash, from `huddle --generate bash`.\n\n_huddle_commands='", stdout);
    for (size_t i = 0; all_commands[i]; i++)
        printf("%s ", all_commands[i]->name);
    puts("'\n\n"
         "# Sets options and runs_program for a command, and compgen's arguments for the value of\n"
         "# one of its options.\n"
         "_huddle_describe() {\n"
         "    value=()\n"
         "    case $1 in");
}

static void print_value(const struct option_spec *spec)
{
    static const char *const actions[] = {[VALUE_FILE] = "-f",
                                          [VALUE_FOLDER] = "-d",
                                          [VALUE_COMMAND] = "-c",
                                          [VALUE_PID] = "-W '$(cd /proc && echo [0-9]*)'",
                                          [VALUE_OTHER] = "-W ''"};
    printf("        --%s", spec->name);
    if (spec->letter)
        printf(" | -%c", spec->letter);
    if (spec->choices) {
        fputs(") value=(-W '", stdout);
        manual_print_choices(spec);
        puts("') ;;");
    } else {
        printf(") value=(%s) ;;\n", actions[value_kind_of(spec)]);
    }
}

static void describe(const struct command *command)
{
    printf("    %s)\n        runs_program=%s options='--help", command->name,
           command->runs_program ? "yes" : "");
    for (const struct option_spec *spec = command->options; spec->name; spec++)
        printf(" --%s", spec->name);
    puts("'\n        case $2 in");
    for (const struct option_spec *spec = command->options; spec->name; spec++)
        if (!spec->flag)
            print_value(spec);
    puts("        esac ;;");
}

const struct manual_format manual_bash = {
    "bash", open_script, describe,
    "    esac\n"
    "}\n\n"
    "_huddle_offer() {\n"
    "    [[ $1 == -W ]] || compopt -o filenames 2>/dev/null\n"
    "    mapfile -t COMPREPLY < <(compgen \"$@\" -- \"$word\")\n"
    "}\n\n"
    "# Completes the command line that starts at this word.\n"
    "_huddle_program() {\n"
    "    if declare -F _command_offset >/dev/null; then\n"
    "        _command_offset \"$1\"\n"
    "    elif (($1 == COMP_CWORD)); then\n"
    "        _huddle_offer -c\n"
    "    else\n"
    "        _huddle_offer -f\n"
    "    fi\n"
    "}\n\n"
    "_huddle() {\n"
    "    local word=$2 options='' runs_program='' value i\n"
    "    if ((COMP_CWORD == 1)) || [[ ${COMP_WORDS[1]} == help ]]; then\n"
    "        _huddle_offer -W \"$_huddle_commands help --help --version\"\n"
    "        return\n"
    "    fi\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        _huddle_describe \"${COMP_WORDS[1]}\" \"${COMP_WORDS[i]}\"\n"
    "        if ((${#value[@]})); then\n"
    "            ((i++))\n"
    "            # bash splits --name=value, and a value, at each = and :\n"
    "            [[ ${COMP_WORDS[i]} == = ]] && ((i++))\n"
    "            while [[ ${COMP_WORDS[i + 1]-} == [=:] ]]; do ((i += 2)); done\n"
    "            ((i < COMP_CWORD)) && continue\n"
    "            _huddle_offer \"${value[@]}\"\n"
    "            return\n"
    "        elif [[ $runs_program && ${COMP_WORDS[i]} == -- ]]; then\n"
    "            _huddle_program $((i + 1))\n"
    "            return\n"
    "        elif [[ $runs_program && ${COMP_WORDS[i]} != -* ]]; then\n"
    "            _huddle_program \"$i\"\n"
    "            return\n"
    "        fi\n"
    "    done\n"
    "    _huddle_describe \"${COMP_WORDS[1]}\" ''\n"
    "    if [[ $word == -* ]]; then\n"
    "        _huddle_offer -W \"$options\"\n"
    "    elif [[ $runs_program ]]; then\n"
    "        _huddle_program \"$COMP_CWORD\"\n"
    "    else\n"
    "        _huddle_offer -f\n"
    "    fi\n"
    "}\n\n"
    "complete -F _huddle huddle\n"};
