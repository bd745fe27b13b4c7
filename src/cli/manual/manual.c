#include "cli/manual/manual.h"

#include "base/text.h"

#include <stdio.h>
#include <string.h>

static const struct manual_format *const formats[] = {&manual_man, &manual_bash, &manual_zsh,
                                                      &manual_fish};

struct error *manual_print(const char *format_name)
{
    for (size_t i = 0; format_name && i < COUNT_OF(formats); i++) {
        if (!text_equal(formats[i]->name, format_name))
            continue;
        formats[i]->open();
        for (size_t n = 0; all_commands[n]; n++)
            formats[i]->describe(all_commands[n]);
        fputs(formats[i]->close, stdout);
        return NULL;
    }
    return error_usage("--generate takes man, bash, zsh or fish");
}

enum value_kind value_kind_of(const struct option_spec *spec)
{
    if (spec->flag)
        return VALUE_NONE;
    if (spec->choices)
        return VALUE_CHOICE;
    if (text_starts_with(spec->value_name, "FILE"))
        return VALUE_FILE;
    if (text_equal(spec->value_name, "DIR"))
        return VALUE_FOLDER;
    if (TEXT_IS_ANY(spec->value_name, "CMD", "CC"))
        return VALUE_COMMAND;
    return text_equal(spec->value_name, "PID") ? VALUE_PID : VALUE_OTHER;
}

void manual_print_choices(const struct option_spec *spec)
{
    for (size_t i = 0; spec->choices[i]; i++)
        printf("%s%s", i ? " " : "", spec->choices[i]);
}

void manual_print_escaped(const char *text, const char *special, const char *quote)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs(quote, stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
    }
}
