// reading.h: a number as a program prints it, with its unit.
//
// "900 ms", "1.2s", "1m2.5s" and "0:01.23" are times, "3 KiB" and "2 MB" sizes, and "5k ops/s" and
// "7 MB/s" rates. A word that is no known unit is left alone.
#pragma once

#include <stdbool.h>

struct reading {
    double value;      // in its own unit
    double scale;      // how many of its dimension's base units that unit is
    char unit[24];     // as it was printed, or ""
    char dimension[8]; // "s", "B", "B/s", "/s" and the like; "" for a plain number
};

// `text` starts at the number. Returns the end of its unit, or `text` if there is no number.
const char *reading_scan(const char *text, struct reading *out);
// Where the first number starts, or NULL.
const char *reading_find(const char *text);

bool reading_is_time(const struct reading *reading);
