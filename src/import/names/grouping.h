// grouping.h: which inputs that name no module are of the same one, and what is it called?
//
// A module takes its name from the first such file. Later ones join it, unless they are called
// after another library, as `libaudio.order` is after `libgame.order`. An NDK dump is of one
// library only, so it also has to have a function in common with the others.
#pragma once

#include "import/import.h"

#define DUMP_MODE "NDK dump"

// Gives a path to the profile's unnamed module, if it has one. Equal paths merge.
void label_unnamed_module(struct import_session *session, const char *path,
                          struct profile *profile);
// As libaudio.order is, beside libgame.so.
bool is_called_after_other_library(const char *path, const char *binary_path);

void name_groups_cleanup(struct name_group **groups);
