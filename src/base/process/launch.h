// launch.h: the last steps of a child before exec. They need libc only, so that the tiny
// huddle-launch can take them too.
#pragma once

#include <stdbool.h>

// Tells its id through the gate, and waits there for a byte.
_Noreturn void exec_when_released(char *const *argv, int gate, bool own_group);
