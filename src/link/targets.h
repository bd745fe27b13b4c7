// targets.h: from a folder of order files to the files that a build has to make again.
#pragma once

#include "link/job.h"

// Reads every order file in the folder, so that a bad one fails before the build starts.
//
// A build may copy, strip or hard-link what it links, and skips the link while any of those
// files is there. So a target's files are all those of the same build, below the current folder
// or beside the module.
MUST_USE struct error *targets_find(const char *orders_folder, struct link_target **out);
// An array with a target for each of an array of modules, by absolute path.
struct link_target *targets_without_orders(char *const *paths);

// An array of the names of the folder's order files, without their suffix. None is an error.
MUST_USE struct error *order_names_in(const char *folder, char ***out);
