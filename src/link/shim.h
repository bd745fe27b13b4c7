// shim.h: stands between a build and its linker.
//
// The build hook runs huddle in place of each linker. The shim links a module that has an order
// with that order, checks the result and reports it; every other link goes through as it is.
#pragma once

// Call this first in main(). It returns unless the hook started this process.
void shim_serve(int argc, char **argv);
