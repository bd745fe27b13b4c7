// launch.h: the last steps of a child before exec. They need libc only, so that the tiny
// huddle-launch can take them too.
#pragma once

#include <stdbool.h>

#define LEAN_START_FLAG "--internal-lean-start"

// Tells its id through the gate, and waits there for a byte.
_Noreturn void exec_when_released(char *const *argv, int gate, bool own_group);

// Call this first in main(). It returns unless this process was started to make a lean child.
void launch_serve(int argc, char **argv);
