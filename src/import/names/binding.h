// binding.h: finds the functions that a profile knows by name in the binaries that hold them.
//
// A module's binary is the --binary of its file name, else one that has most of its functions, else
// the file at its path or of its name under --symbols. A function that is found gets its linker
// name, address and size, and its module the binary's path and build id.
//
// In a profile that names no modules, each function moves to the --binary that has it. With none,
// it moves to a recorded module that it has been merged with.
#pragma once

#include "import/import.h"

// `label` stands for the profile in warnings.
MUST_USE struct error *bind_names(struct import_session *session, const char *label,
                                  struct profile *profile);

// One of the session's binaries, which it loads once. It is an error if that has no symbols.
MUST_USE struct error *given_binary(struct import_session *session, const char *path,
                                    const struct binary **out);
void known_binaries_cleanup(struct known_binary **binaries);
