// advice.h: what would make a start faster or smaller, and by how much at most.
//
// Each figure is all that the thing costs now. Pieces of advice may overlap, so they do not add up.
#pragma once

#include "explain/explanation.h"

// Fills `advice`, `reach` and `summary` from the rest.
void advise(struct explanation *explanation);
