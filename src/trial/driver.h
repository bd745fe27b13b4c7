// driver.h: huddle standing in for the compiler, inside a build that a trial runs.
#pragma once

// Call this early in main(). It returns unless the build hook started this process as the driver.
void driver_serve(int argc, char **argv);
