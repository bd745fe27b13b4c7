// huddle.1, in roff with the man macros.
#include "cli/manual/manual.h"

#include <stdio.h>
#include <string.h>

// Left alone, roff would set these as typography that no shell takes, or read a line as a request.
static void print_line(const char *text, size_t length)
{
    static const char *const escapes[128] = {['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq",
                                             ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < COUNT_OF(escapes) && escapes[c])
            fputs(escapes[c], stdout);
        else
            putchar(c);
    }
}

static void print_text(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_line(text, strlen(text));
    fputs(after, stdout);
}

// Prose is filled again for the reader's width. Lines that blanks align stay as they are.
static void print_paragraphs(const char *text)
{
    while (*text) {
        const char *end = strstr(text, "\n\n") ?: text + strlen(text);
        bool is_aligned = memmem(text, (size_t)(end - text), "  ", 2);
        puts(is_aligned ? ".PP\n.EX" : ".PP");
        while (text < end) {
            size_t length = strcspn(text, "\n");
            print_line(text, length);
            putchar('\n');
            text += length;
            text += strspn(text, "\n");
        }
        if (is_aligned)
            puts(".EE");
    }
}

static void open_page(void)
{
    puts(".TH HUDDLE 1 \"\" \"huddle " HUDDLE_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
         ".SH NAME\nhuddle \\- " HUDDLE_PITCH "\n"
         ".SH SYNOPSIS\n"
         "\\fBhuddle\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR] [\\fIARGS\\fR]\n.br\n"
         "\\fBhuddle\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n.br\n"
         "\\fBhuddle \\-\\-version\\fR\n.br\n"
         "\\fBhuddle \\-\\-generate\\fR man|bash|zsh|fish\n"
         ".SH DESCRIPTION\n"
         "huddle records the binary that you ship, puts the functions that run next to each\n"
         "other through your unedited build, and measures old against new.\n"
         "It also profiles time, memory and Vulkan frames.");
    print_paragraphs(HUDDLE_EXAMPLES);
    for (size_t i = 0; all_commands[i]; i++) {
        printf(".TP 10\n.B %s\n", all_commands[i]->name);
        print_text("", all_commands[i]->summary, "\n");
    }
    puts(".SH COMMANDS");
}

static void describe(const struct command *command)
{
    printf(".SS huddle %s\n\\fBhuddle %s\\fR", command->name, command->name);
    print_text(" ", command->usage, "\n");
    print_paragraphs(command->details);
    print_paragraphs(command->examples);
    for (const struct option_spec *spec = command->options; spec->name; spec++) {
        puts(".TP");
        if (spec->letter)
            printf("\\fB\\-%c\\fR, ", spec->letter);
        print_text("\\fB\\-\\-", spec->name, "\\fR");
        if (spec->value_name)
            print_text(" \\fI", spec->value_name, "\\fR");
        print_text("\n", spec->help, "\n");
    }
}

const struct manual_format manual_man = {
    "man", open_page, describe,
    ".SH EXIT STATUS\n"
    "0 for done, 1 for a failure or a check not met, and 2 for wrong usage.\n"
    "\\fBrecord\\fR exits as its program does.\n"
    ".SH ENVIRONMENT\n"
    ".TP\n.B NO_COLOR\nTurns colour off.\n"
    ".TP\n.B TMPDIR\nWhere temporary files go.\n"
    ".SH FILES\n"
    ".TP\n.I $XDG_STATE_HOME/huddle\nYour original binaries, while they are being relinked.\n"
    ".TP\n.I $XDG_CACHE_HOME/huddle\nThe viewer's indexes of timelines.\n"
    ".SH SEE ALSO\n"
    "The full manual is in \\fIshare/doc/huddle\\fR, under the prefix that huddle is installed "
    "in.\n"};
