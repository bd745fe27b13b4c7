// mapped.h: the bytes that an average run maps, under three layouts of a module.
#pragma once

struct mapped {
    double now, fresh, unordered;
};
