// difference.h: does a text or a file depart from what the original writes?
//
// The original's runs show what varies by itself, and the candidate is held to the rest. Text is
// compared word by word, so a process id does not hide the answer beside it. If the runs differ in
// their order of lines, the order does not count; nor do lines that come a varying number of times.
// Binary data is compared byte by byte.
//
// A time that the program measured may happen to be the same in all of the original's runs, and a
// faster build then prints another. So a duration that is no longer than a run does not count.
#pragma once

#include "measure/behaviour/content.h"

#include <regex.h>

struct difference_rules {
    const regex_t *const *ignored; // array: a line that matches one does not count
    double run_seconds;            // of the longest run
    bool is_cut_short;             // the runs were ended early, so one may have more than another
};

// `originals` is an array. Returns the first difference, such as `line 3 is "no", not "yes"`, or
// NULL if there is none. The caller frees it.
char *difference_find(const struct content *const *originals, const struct content *candidate,
                      struct difference_rules rules);
