// behaviour.h: what a run did that its user would see, and whether another run did the same.
#pragma once

#include "base/error.h"
#include "measure/behaviour/content.h"
#include "measure/behaviour/printed.h"
#include "measure/run/observer.h"

struct written_file {
    char *path;
    struct content content;
};

struct behaviour {
    int status; // as from waitpid; 0 if it reached the end that it was given
    struct content output, errors;
    struct written_file *files; // array, in the order they were first written
    bool is_cut_short;          // huddle ended it
    double seconds;             // of wall or CPU time, whichever is more
};

enum {
    BEHAVIOUR_KEPT_BYTES = 16 << 20 // of each stream or file; of the rest there is only a hash
};

// Reads what the run has left of the files that it wrote.
void behaviour_add_files(struct behaviour *behaviour, const struct observation *observation);
void behaviour_cleanup(struct behaviour *behaviour);
void behaviours_cleanup(struct behaviour **array);

struct behaviour_rules {
    const struct printed_rule *printed; // what holds the metric does not count
    const regex_t *ignored;             // nor do the lines and paths that match this; or NULL
};

// How a run departs from an array of the original's, to follow the command: "exited with status 1,
// not ...". NULL if it does not; see difference.h. The caller frees it.
char *behaviour_difference(const struct behaviour *originals, const struct behaviour *candidate,
                           const struct behaviour_rules *rules);
