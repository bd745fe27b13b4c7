// statistics.h: is B faster than A? An answer that stays valid whenever you stop asking.
//
// Each pair of runs gives d = log(B / A). A coin decides which of the two goes first, so if the
// commands are alike, d is as likely above zero as below, whatever the machine does meanwhile.
// The interval for the median of d inverts a sequential sign test: a candidate median that k of
// n values exceed is rejected once
//
//     2^n k! (n - k)! / (n + 1)!  >=  1 / alpha.
//
// The left side is a martingale that starts at 1, so by Ville's inequality the true median is
// ever rejected, at any n at all, with probability at most alpha. No run is discarded.
#pragma once

#include <stddef.h>

enum verdict {
    VERDICT_UNDECIDED,
    VERDICT_FASTER, // or smaller
    VERDICT_SLOWER,
    VERDICT_EQUIVALENT,
};

struct estimate {
    double ratio;     // B over A; NAN if A is zero
    double low, high; // 0 and INFINITY while there are too few pairs
    enum verdict verdict;
};

// `a` and `b` are arrays of equal length. `margin` is a fraction: 0.01 for 1%.
struct estimate estimate_ratio(const double *a, const double *b, double alpha, double margin);
// How many pairs any verdict needs.
size_t least_pairs(double alpha);
const char *verdict_name(enum verdict verdict);

struct summary {
    double median, mean, p95;
    double spread; // the interquartile range over the median
};
struct summary summarize(const double *values);
