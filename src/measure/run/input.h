// input.h: gives every run the input that was redirected to huddle.
//
// A file is rewound for each run. A pipe can be read only once, so what the runs take from it is
// kept, and handed to each through a pipe of its own. It is read no further than they do: it may
// never end, or be the list that a shell loop around huddle is reading.
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct input;

// Takes over huddle's standard input, so that no build reads it. NULL for a terminal.
struct input *input_take(void);

// One run's input.
struct feed {
    struct input *input;
    int child_end;
    int our_end; // of its pipe, or -1
    off_t sent;
};

// With no `input` the run's is empty. `events` is an epoll descriptor, which becomes readable when
// feed_advance() has work. `out` needs its cleanup either way.
MUST_USE struct error *feed_open(struct input *input, int events, struct feed *out);
MUST_USE struct error *feed_advance(struct feed *feed);
void feed_cleanup(struct feed *feed);
