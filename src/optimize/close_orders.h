// close_orders.h: times the orders that the model cannot tell apart.
//
// The model's choice stands unless another order is proven better. The winner is then measured
// against the original afresh, so that the luck which picked it is no part of the claim.
#pragma once

#include "optimize/proof.h"

// `best` is the slot of the model's choice, and then of the winner, which the plan has chosen.
MUST_USE struct error *close_orders_compare(struct proof *proof, unsigned *best);
