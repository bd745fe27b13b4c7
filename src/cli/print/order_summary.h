// order_summary.h: what `order` wrote, what to expect of it, and how to link with it.
#pragma once

#include "plan/plan.h"

void order_summary_print(const struct planned_module *plan, const char *folder, bool is_from_ndk);
