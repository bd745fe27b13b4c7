// script_line.h: takes apart the lines that `perf script` prints, whichever fields it was asked
// for.
//
// A sample's line has these, each optional, and a stack may follow on lines of its own:
//
//   comm  pid/tid  [cpu]  time:  period  event:  its data  address symbol (module)  registers...
//
// Nothing names the fields, so numbers are told apart by the widths that perf pads them to.
#pragma once

#include "base/files/lines.h"

struct sample_line {
    const char *thread_name; // or NULL
    uint32_t thread;
    uint64_t time_ns, period;
    bool has_period;
    const char *event; // or ""
    char *rest;
};

struct frame_line {
    uint64_t address;
    char *symbol, *module; // the second may be NULL
};

// The word that looks like "1333.768765:", or NULL.
char *script_find_time(char *text);
// These write to the line, and point into it.
struct sample_line script_parse_sample(struct line line);
bool script_parse_frame(char *text, struct frame_line *out);
// From the rest of a sample's line, which has its one frame if it has no stack.
bool script_parse_own_frame(char *rest, struct frame_line *out);

bool script_starts_with_address(const char *text);
// Whether the line is laid out as one of a stack's, or as a sample's with its own frame.
bool script_is_stack_line(struct line line);
bool script_has_own_frame(struct line line);
// Whether it is what perf prints after a frame: a place in the source, registers, an instruction.
bool script_is_remark(const char *text);
// A physical address, which takes the place of the blank line after a stack.
bool script_is_data_address(struct line line);
