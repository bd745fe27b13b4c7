// trial.h: which optimisation helps this program, on this machine?
//
// A trial builds the project once for each variant, keeps the modules that the workloads load, and
// times them at the paths that the workloads name.
#pragma once

#include "trial/state.h"

MUST_USE struct error *trial_run(struct trial *trial);
void trial_cleanup(struct trial *trial);
