#include "step.h"

STEP(lib_late)
STEP(lib_idle)
STEP(lib_early)
STEP(lib_unused)

void lib_entry(void)
{
    lib_early();
    lib_late();
}
