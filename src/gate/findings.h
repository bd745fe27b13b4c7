// findings.h: what one binary has of its order.
#pragma once

#include "gate/gain.h"
#include "gate/pairs.h"
#include "link/check/blame.h"

enum verdict {
    VERDICT_PASS,
    VERDICT_GAIN_LOST,
    VERDICT_STALE,
    VERDICT_NOT_TAKEN,
    VERDICT_LACKS,
    VERDICT_NO_BINARY,
    VERDICT_UNCHECKED, // for the reason that `failure` gives
};
extern const char *const verdict_names[];

struct findings {
    const struct order_place *place;
    struct order_file order;
    struct binary *binary; // NULL if there is none to check
    char *symbols_path;    // of an unstripped copy that lent it names; or NULL

    bool is_local; // a Linux module for this CPU, which huddle can record and relink
    bool is_older; // than its order file
    bool predates; // and the order was made from this very build

    bool has_names; // the binary has symbols, so that the next group is known
    struct order_check check;
    size_t excused; // functions of the toolchain
    struct blame blame;
    const struct function **pinned; // array
    size_t free_to_move;            // functions that are out of place, and not pinned
    double placed_percent, placed_bytes_percent, stale_percent;

    technique_set kept, lacking; // by `optimize`; and of those, in the binary
    bool was_run;
    bool has_gain; // it was, and its functions or its data are ordered
    struct gain gain;

    enum verdict verdict;
    struct error *failure; // unless it passes
};

static inline bool findings_are_known(const struct findings *findings)
{
    return findings->verdict != VERDICT_NO_BINARY && findings->verdict != VERDICT_UNCHECKED;
}

// Whether an order that is made from the same runs would mend it.
static inline bool findings_need_renewal(const struct findings *findings)
{
    return findings->verdict == VERDICT_GAIN_LOST ||
           (findings->verdict == VERDICT_STALE && (findings->has_gain || findings->is_local));
}

#define NOT_GIVEN_PERCENT (-1.0)

// Percentages. The last two may be NOT_GIVEN_PERCENT.
struct limits {
    double least_placed, most_lost, most_stale;
};

// Sets the verdict and the failure.
void findings_judge(struct findings *findings, const struct limits *limits);
bool findings_order_took(const struct findings *findings, const struct limits *limits);
void findings_cleanup(struct findings *findings);
