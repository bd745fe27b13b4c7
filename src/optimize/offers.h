// offers.h: link options with a price. Each is measured on top of the best order, and none stays in
// the user's build.
#pragma once

#include "optimize/proof.h"
#include "optimize/techniques/offer.h"

enum offer_state {
    OFFER_POINTLESS, // it cannot pay here
    OFFER_SKIPPED,   // it may, but was not measured
    OFFER_LINKED,
    OFFER_REJECTED,
    OFFER_PROVEN,
};

// A module that an offer may pay for.
struct offered_module {
    const struct planned_module *planned;
    char *source; // the text of the file to link in, or NULL
};

struct offer_trial {
    const struct offer *offer;
    enum offer_state state;
    char *reason;                   // unless it is proven
    struct offered_module *modules; // array
    struct criterion *criteria;     // array
    unsigned slot;
    struct judgement *judgements; // array, if it was measured
};

// Gives an array with a trial of each offer. One that cannot be linked or run is no error.
MUST_USE struct error *offers_link(struct proof *proof, bool order_may_pay,
                                   struct offer_trial **out);
// The part of the budget to hold back for them.
double offers_seconds(const struct proof *proof, const struct offer_trial *trials);
MUST_USE struct error *offers_measure(struct proof *proof, unsigned best, bool is_order_kept,
                                      struct offer_trial *trials);

// Writes the files that the proven ones need.
MUST_USE struct error *offers_write_sources(const struct offer_trial *trials, const char *folder);
char *offer_source_path(const char *folder, const struct offer *offer,
                        const struct offered_module *module);
void offers_cleanup(struct offer_trial **trials);
