// Calls its functions in another order than they are written in.
#include "step.h"

STEP(late)
STEP(idle)
STEP(middle)
STEP(unused)
STEP(early)

int main(void)
{
    early();
    middle();
    early();
    late();
    return 0;
}
