// output.h: where a measured command's output goes.
//
// Usually it is dropped, but for the end of stderr, which explains a failure. To wait for a line,
// both streams go to a pseudo-terminal: on a pipe, most programs would hold the line back.
#pragma once

#include "base/error.h"

#include <regex.h>
#include <stdint.h>

enum {
    OUTPUT_KEPT_BYTES = 4096
};

// A POSIX extended regular expression. It also matches a line that holds it as plain text.
struct line_pattern {
    const char *text; // NULL for none
    bool is_compiled;
    regex_t regex;
};
struct line_pattern line_pattern_of(const char *text);
void line_pattern_cleanup(struct line_pattern *pattern);

struct output {
    int input_end, output_end, error_end; // for the child
    int watched;                          // huddle's end of the terminal, or -1
    const struct line_pattern *pattern;
    char recent[OUTPUT_KEPT_BYTES + 1];
    size_t recent_size, line_start;
};

// `out` needs its cleanup either way.
MUST_USE struct error *output_open(const struct line_pattern *pattern, bool keeps_all,
                                   struct output *out);
void output_cleanup(struct output *output);

// All that was kept of `output_end` or `error_end`, in an array with a NUL after its bytes.
MUST_USE struct error *output_read(int end, uint8_t **out);

// Reads what has arrived. Returns whether a line matches, even one that is not ended yet.
bool output_saw_pattern(struct output *output);
// The last few lines, each indented and after a newline. The caller frees them.
char *output_last_lines(struct output *output);
