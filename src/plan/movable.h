// movable.h: what can a module's linker move, and by what names? The forecast has to know.
#pragma once

#include "plan/planned_module.h"

enum platform planned_platform(const struct planned_module *planned);
// Call once its build and its linker are known.
void plan_make_workload(struct module_profile *recorded, struct planned_module *planned);
