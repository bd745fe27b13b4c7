// terminal.h: what huddle says to the user. All of it goes to stderr; stdout is for data.
#pragma once

#include "base/error.h"

#include <stdio.h>

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_GOOD,
    STYLE_BAD,
    STYLE_WARNING,
};

// The escape sequence for a style, or "" unless `stream` is a terminal that wants colour.
const char *terminal_style(FILE *stream, enum style style);
// Writes text from files and programs so that it cannot steer the terminal.
void terminal_put(FILE *stream, const char *text);

PRINTF_LIKE(1) void say(const char *format, ...);
PRINTF_LIKE(1) void warn(const char *format, ...);
// Both of these free the error.
void warn_of(struct error *err);
void report_error(struct error *err);

// From now on each warning is also added to this array of heap strings. NULL stops that.
void terminal_keep_warnings(char ***warnings);
// From now on, what the calling thread says is dropped.
void terminal_mute_thread(void);

// A line that the next message replaces. Off a terminal it appears every ten seconds.
PRINTF_LIKE(1) void progress(const char *format, ...);
void progress_of_rounds(const char *runs, size_t rounds);
void progress_done(void);

bool terminal_is_interactive(void);
// Asks a yes-or-no question, to which anything but yes is no.
PRINTF_LIKE(1) bool confirm(const char *format, ...);
