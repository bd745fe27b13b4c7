// summary.h: tells the user how a link went.
#pragma once

#include "link/job.h"

// Below this share of its functions in place, an order has not really taken.
#define LEAST_PLACED_PERCENT 90.0
#define MOST_STALE_PERCENT 10.0

// The cause in words, with its culprits and the way out.
struct error *blame_explain(const struct blame *blame, enum cause cause);

// Warns of every cause that matters but for the user's own lack of -ffunction-sections, to which
// each command has its own answer.
void link_summary_say(const struct link_report *report, const char *module);
// Whether a rebuild with -ffunction-sections would be worth its time.
bool link_needs_function_sections(const struct link_report *report);
// What kept much of the order from taking, as a clause; or NULL. The caller frees it.
char *link_obstacle(const struct link_report *report);
