// unstrip.h: a stripped module and its debug file as one, for tools that read no other kind.
#pragma once

#include "symbols/elf/elf_file.h"

// Both are of one build, and 64-bit in this machine's byte order.
MUST_USE struct error *elf_unstrip(const char *stripped, const char *debug, const char *output);
