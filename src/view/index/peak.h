// peak.h: the most memory that all processes held at once, which need not be at the peak of any.
#pragma once

#include "view/index/index.h"

// The first such moment, with the bytes as its value.
struct item peak_of_processes(const struct timeline_index *index);
