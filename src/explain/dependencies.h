// dependencies.h: which modules name which, and what they take from each other.
#pragma once

#include "explain/explanation.h"

// Completes each module's use with that of its data, and sets the flags of its figures.
void dependencies_study(struct explanation *explanation);
