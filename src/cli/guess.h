// guess.h: which of the known words was a mistyped one meant to be?
#pragma once

#include <stddef.h>

// Set `typed` and zero the rest.
struct guess {
    const char *typed;
    const char *best; // NULL unless a word is close
    size_t distance;
};

void guess_consider(struct guess *guess, const char *known);
