// output.h: where a measured command's output goes.
//
// It goes into pipes, and not to /dev/null, which programs such as grep notice and do less work
// for. To see lines as they are printed, both streams go to a pseudo-terminal instead: on a pipe,
// most programs would hold them back.
#pragma once

#include "base/error.h"
#include "measure/behaviour/content.h"

#include <regex.h>

enum {
    OUTPUT_RECENT_BYTES = 4096
};

// A POSIX extended regular expression. It also matches a line that holds it as plain text.
struct line_pattern {
    const char *text; // NULL for none
    bool is_compiled;
    regex_t regex;
};
struct line_pattern line_pattern_of(const char *text);

struct output {
    int child_ends[2], our_ends[2]; // for stdout and stderr; a terminal has no second of ours
    struct content *contents[2];    // get what is read
    const struct line_pattern *pattern;
    bool saw_pattern;                     // nothing is kept after its line
    char recent[OUTPUT_RECENT_BYTES + 1]; // of stderr or the terminal
    size_t recent_size, line_start;
};

// Set `contents` and `pattern`, and zero the rest. `events` is an epoll descriptor, which becomes
// readable when output_take() has work. `output` needs its cleanup either way.
MUST_USE struct error *output_open(struct output *output, bool as_terminal, int events);
// Reads what has arrived. A line can match even if it is not ended yet.
void output_take(struct output *output);
// After the command has ended: reads the rest, and lets whatever it left running go on writing.
void output_finish(struct output *output);
void output_cleanup(struct output *output);

// The last few lines of stderr, each indented and after a newline. The caller frees them.
char *output_last_lines(const struct output *output);
