// mini_debug.h: the symbols that Fedora and Android leave in a stripped file, in .gnu_debugdata.
//
// That is an ELF file of its own, packed with xz. As a rule it lacks what the dynamic symbols have.
#pragma once

#include "symbols/elf/elf_file.h"

struct mini_debug {
    Elf *elf;       // NULL if there is none, or it is damaged
    uint8_t *bytes; // array
};

struct mini_debug mini_debug_of(const struct elf_file *file);
void mini_debug_cleanup(struct mini_debug *mini);
