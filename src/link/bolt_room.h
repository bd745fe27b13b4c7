// bolt_room.h: space in a link for the code that BOLT writes.
//
// By itself BOLT adds a segment, in a way that GNU strip then breaks; or it takes the program
// header that keeps the stack from being executable. Given room, it leaves all the headers as they
// are. And with the room in front, the hot code still leads the module, as the other techniques
// expect.
#pragma once

#include "link/linkers/linker.h"

// The first line of a profile says how much its code takes. BOLT reads that as the count of a
// function that is not there, and so the two cannot come apart.
void bolt_room_write(uint8_t **profile, uint64_t bytes);
MUST_USE struct error *bolt_room_reserve(struct link_command *command, const struct linker *linker,
                                         const char *profile, const char *scratch_folder);
// Changes the linked file so that BOLT finds the room.
MUST_USE struct error *bolt_room_reveal(const char *path);
bool bolt_room_is_used(const struct elf_file *file);
