// build_command.h: how is this module built?
#pragma once

// The command that `optimize` noted in the folder of orders; or if it never ran, the usual one for
// the files around the module. NULL if neither tells. The caller frees it.
char *build_command_for(const char *folder, const char *module);
