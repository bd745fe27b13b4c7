// Uses library.c.
#include "step.h"

void lib_entry(void);

STEP(late)
STEP(idle)
STEP(early)

int main(void)
{
    early();
    lib_entry();
    late();
    return 0;
}
