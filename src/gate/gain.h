// gain.h: how much of an order's gain does a build still have?
//
// The runs are laid out three ways: as linked, as a fresh order would have them, and with no order.
// The gain lies between the last two, and the loss between the first two. All is counted in the
// page model, from the binary alone, so one build and one run always give the same figures.
#pragma once

#include "gate/departures.h"
#include "link/check/check.h"
#include "link/techniques/technique.h"
#include "order/module_profile.h"

struct gain {
    struct mapped code, data;     // `data` is zero unless it is ordered and can be followed
    struct footprint now, fresh;  // of the code of all the runs together
    size_t ran_count;             // of functions
    const struct function **news; // array, largest first: those that ran and are not in the order
    uint64_t new_bytes;
    struct departures departures;
    size_t head_count; // of the functions that ran at the start of the order, with few idle ones
    // What ran outside that head, by the reason. Each can cost a window and its size.
    struct strays {
        size_t count;
        uint64_t bytes;
    } misplaced, predicted; // not where the order has them; and late in it, among idle functions
};

struct gain_inputs {
    const struct module_profile *runs;
    struct binary *binary;                // every function has a name; some become not orderable
    const struct order_check *check;      // NULL if the binary has no symbols
    const struct function *const *pinned; // array: what a fresh order would not move either
    const char *const *names;             // array: the order
    const char *order_path;
    technique_set techniques; // that are in the binary
};

struct gain gain_measure(const struct gain_inputs *inputs);
void gain_cleanup(struct gain *gain);

struct mapped gain_total(const struct gain *gain);
double gain_lost_percent(const struct gain *gain);
// Whether so little memory is lost that its share of the gain does not matter.
bool gain_loss_is_slight(const struct gain *gain);

// Where most of the loss is from.
enum loss {
    LOSS_OF_NEW_CODE,   // or data. That includes functions that were only predicted
    LOSS_OF_DEPARTURES, // whenever they matter, as a fresh order would just drop their names
    LOSS_OF_MISPLACED,
    LOSS_OF_IDLE_CODE,
    LOSS_OF_SPARSE_CODE, // most that ran lies far apart in the order: either of new or of idle code
};
enum loss gain_chief_loss(const struct gain *gain);
