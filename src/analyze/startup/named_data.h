// named_data.h: the data that instructions name.
#pragma once

#include "symbols/elf/unwind.h"

// From an array of ranges, an array of link-time addresses. Only x86-64 is decoded.
uint64_t *data_named_by_code(const struct elf_file *file, const struct code_range *code);
