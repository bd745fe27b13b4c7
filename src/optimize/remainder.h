// remainder.h: what is still resident after the relink, by why it is.
#pragma once

#include "optimize/builds.h"

// In bytes. The parts are the model's, and the total is measured.
struct remainder {
    double total; // 0 if it is not known
    double code, constants, written, tables;
    double elsewhere; // other libraries, the heap and stacks
};

// The relinked modules must be in place. `judgements` is an array, of old against new.
struct remainder remainder_of(const struct builds *builds, const struct judgement *judgements);
