#include "link/linkers/link_command.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "link/order_file.h"

enum {
    MOST_RESPONSE_FILES = 2000 // as GCC has it; a limit on depth would let them multiply
};

static void add_argument(struct link_command *command, const char *argument, int *files_left)
{
    AUTO_FREE char *response =
        *argument == '@' && *files_left > 0 ? file_read_small(argument + 1) : NULL;
    if (!response) {
        arrput(command->arguments, must_strdup(argument));
        return;
    }
    --*files_left;
    command->had_response_file = true;
    AUTO_STRINGS char **words = shell_split(response);
    EACH (word, words)
        add_argument(command, *word, files_left);
}

// The option without its dashes, or "" for an argument that is none.
static const char *option_name(const char *argument)
{
    return *argument == '-' ? argument + 1 + (argument[1] == '-') : "";
}

// The value of `-x VALUE`, `-xVALUE`, `--long VALUE` or `--long=VALUE` at `*at`, which then
// stands on the last argument used. NULL if that is another option.
static const char *option_value(char *const *arguments, size_t *at, char letter, const char *name)
{
    const char *argument = arguments[*at];
    const char *rest = text_after(option_name(argument), name);
    if (rest && *rest == '=')
        return rest + 1;
    if (!rest || *rest)
        rest = letter && argument[0] == '-' && argument[1] == letter ? argument + 2 : NULL;
    if (!rest || *rest)
        return rest;
    return *at + 1 < arrlenu(arguments) ? arguments[++*at] : NULL;
}

static char *find_library(const char *name, const char *const *folders, bool only_static)
{
    EACH (folder, folders) {
        AUTO_FREE char *shared = text_format("%s/lib%s.so", *folder, name);
        AUTO_FREE char *archive =
            *name == ':' ? path_join(*folder, name + 1) : text_format("%s/lib%s.a", *folder, name);
        if (!only_static && path_is_file(shared))
            return TAKE(shared);
        if (path_is_file(archive))
            return TAKE(archive);
    }
    return NULL;
}

// Options whose value is a file that is no input.
static bool names_other_file(const char *option)
{
    return TEXT_IS_ANY(option, "o", "output", "plugin", "dynamic-linker", "soname", "h", "Map", "T",
                       "script", "version-script", "dynamic-list", "R", "just-symbols",
                       "dependency-file");
}

// What options say about the inputs that follow them.
struct input_state {
    bool only_static, is_whole;
};

static bool change_state(struct input_state **stack, const char *option)
{
    struct input_state *state = &arrlast(*stack), copy = *state;
    if (TEXT_IS_ANY(option, "Bstatic", "static", "dn", "Bdynamic", "dy"))
        state->only_static = !TEXT_IS_ANY(option, "Bdynamic", "dy");
    else if (TEXT_IS_ANY(option, "whole-archive", "no-whole-archive"))
        state->is_whole = *option == 'w';
    else if (text_equal(option, "push-state"))
        arrput(*stack, copy);
    else if (text_equal(option, "pop-state") && arrlen(*stack) > 1)
        (void)arrpop(*stack);
    else
        return false;
    return true;
}

static void find_inputs(struct link_command *command, const char *const *folders)
{
    AUTO_ARRAY struct input_state *states = NULL;
    arrput(states, (struct input_state){0});
    for (size_t at = command->fixed_count; at < arrlenu(command->arguments); at++) {
        const char *argument = command->arguments[at], *option = option_name(argument);
        if (change_state(&states, option))
            continue;
        struct link_input input = {.argument = at, .is_whole_archive = arrlast(states).is_whole};
        const char *library;
        if (names_other_file(option))
            at++;
        else if ((library = option_value(command->arguments, &at, 'l', "library")))
            input.path = find_library(library, folders, arrlast(states).only_static);
        else if (!*option && path_is_file(argument))
            input.path = must_strdup(argument);
        input.argument_count = at - input.argument + 1;
        if (input.path)
            arrput(command->inputs, input);
    }
}

// As option_value(), for any option that passes an order.
static const char *order_value(char *const *arguments, size_t *at)
{
    size_t end = *at;
    const char *script = option_value(arguments, &end, 'T', "script");
    if (script && strstr(script, ORDER_FILE_STEM)) {
        *at = end;
        return script;
    }
    return option_value(arguments, at, 0, "symbol-ordering-file")
               ?: option_value(arguments, at, 0, "section-ordering-file")
                  ?: option_value(arguments, at, 0, "call-graph-ordering-file");
}

struct link_command link_command_parse(char *const *argv)
{
    struct link_command command = {.output = "a.out", .fixed_count = 1};
    arrput(command.arguments, must_strdup(argv[0]));
    int files_left = MOST_RESPONSE_FILES;
    for (char *const *argument = argv + 1; *argument; argument++)
        add_argument(&command, *argument, &files_left);
    if (arrlen(command.arguments) >= 3 && text_equal(command.arguments[1], "-flavor"))
        command.fixed_count = 3;

    AUTO_ARRAY const char **folders = NULL;
    for (size_t at = command.fixed_count; at < arrlenu(command.arguments); at++) {
        const char *value;
        if ((value = option_value(command.arguments, &at, 'o', "output")))
            command.output = value;
        else if ((value = option_value(command.arguments, &at, 'L', "library-path")))
            arrput(folders, value);
        else if ((value = order_value(command.arguments, &at)))
            command.own_order = value;
        else if ((value = option_value(command.arguments, &at, 'T', "script")))
            command.has_own_script |= path_is_file(value);
        else if ((value = option_value(command.arguments, &at, 0, "dependency-file")))
            command.dependency_file = value;
        else if ((value = option_value(command.arguments, &at, 'u', "undefined")) ||
                 (value = option_value(command.arguments, &at, 0, "require-defined")))
            arrput(command.wanted_symbols, value);
    }
    find_inputs(&command, folders);
    command.is_final = command.inputs && !link_command_has(&command, "r") &&
                       !link_command_has(&command, "relocatable") &&
                       !link_command_has(&command, "version");
    return command;
}

void link_command_cleanup(struct link_command *command)
{
    strings_cleanup(&command->arguments);
    EACH (input, command->inputs)
        free(input->path);
    arrfree(command->inputs);
    arrfree(command->wanted_symbols);
}

struct link_command link_command_copy(const struct link_command *command)
{
    AUTO_ARRAY char **argv = NULL;
    EACH (argument, command->arguments)
        arrput(argv, *argument);
    arrput(argv, NULL);
    struct link_command copy = link_command_parse(argv);
    copy.had_response_file |= command->had_response_file;
    return copy;
}

void link_command_insert(struct link_command *command, size_t at, const char *argument)
{
    arrins(command->arguments, at, must_strdup(argument));
}

void link_command_add(struct link_command *command, char *const *arguments)
{
    for (size_t i = 0; i < arrlenu(arguments); i++)
        link_command_insert(command, command->fixed_count + i, arguments[i]);
    EACH (input, command->inputs)
        input->argument += arrlenu(arguments);
}

void link_command_replace(struct link_command *command, const char *old, const char *new)
{
    for (size_t at = arrlenu(command->arguments); at-- > command->fixed_count;) {
        if (!text_equal(command->arguments[at], old))
            continue;
        free(command->arguments[at]);
        arrdel(command->arguments, at);
        if (new)
            link_command_insert(command, at, new);
    }
}

bool link_command_has(const struct link_command *command, const char *option)
{
    EACH (argument, command->arguments) {
        bool follows_z = argument > command->arguments && text_equal(argument[-1], "-z");
        const char *name = follows_z ? *argument : text_after(*argument, "-z") ?: option_name(*argument);
        const char *rest = text_after(name, option);
        if (rest && (*rest == '\0' || *rest == '='))
            return true;
    }
    return false;
}

// An option with no effect keeps the inputs in their places. To mold, -S is as good as -s.
char **link_command_unstripped(const struct link_command *command)
{
    AUTO_ARRAY char **arguments = NULL;
    bool strips = false;
    EACH (argument, command->arguments) {
        bool is_strip = TEXT_IS_ANY(option_name(*argument), "s", "strip-all", "S", "strip-debug",
                                    "x", "discard-all");
        arrput(arguments, is_strip ? "--no-print-gc-sections" : *argument);
        strips |= is_strip;
    }
    return strips ? TAKE(arguments) : NULL;
}

static struct error *write_response_file(const char *path, char *const *arguments, size_t count)
{
    AUTO_ARRAY uint8_t *text = NULL;
    for (size_t i = 0; i < count; i++) {
        arrput(text, '"');
        for (const char *at = arguments[i]; *at; at++) {
            if (*at == '"' || *at == '\\')
                arrput(text, '\\');
            arrput(text, (uint8_t)*at);
        }
        write_line(&text, "\"");
    }
    return file_write(path, text, arrlenu(text));
}

static struct error *run(const struct link_command *command, char *const *arguments,
                         const char *scratch_folder, int *status)
{
    size_t fixed = command->fixed_count, count = arrlenu(arguments);
    AUTO_ARRAY char **argv = NULL;
    for (size_t at = 0; at < (command->had_response_file ? fixed : count); at++)
        arrput(argv, arguments[at]);
    AUTO_FREE char *response = text_format("@%s/arguments-%d", scratch_folder, getpid());
    if (command->had_response_file) { // it may be too long for exec
        TRY(write_response_file(response + 1, arguments + fixed, count - fixed));
        arrput(argv, response);
    }
    arrput(argv, NULL);
    return child_run(&(struct child_plan){.argv = argv}, status);
}

struct error *link_command_run_as_it_is(const struct link_command *command,
                                        const char *scratch_folder, int *status)
{
    return run(command, command->arguments, scratch_folder, status);
}

struct error *link_command_run(const struct link_command *command, char *const *arguments,
                               char *const *extra, const char *scratch_folder, int *status)
{
    AUTO_ARRAY char **all = NULL;
    for (size_t at = 0; at < command->fixed_count; at++)
        arrput(all, arguments[at]);
    EACH (argument, extra)
        arrput(all, *argument);
    for (size_t at = command->fixed_count; at < arrlenu(arguments); at++)
        if (!order_value(arguments, &at))
            arrput(all, arguments[at]);
    return run(command, all, scratch_folder, status);
}
