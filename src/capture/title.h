// title.h: what a profile says of the command that was recorded.
//
// Captures, pages and exports get shared, and command lines hold passwords. So a profile has only
// its program, and labels that the user asked for: a run's name, or its whole command.
#pragma once

#include "capture/profile.h"

// Past MOST_LABELS, those that sort first stay, however they were added.
void title_add_label(struct profile *profile, const char *label);

// For a run that is about to be recorded. `name` may be NULL.
void title_set(struct profile *profile, char *const *argv, const char *name, bool keeps_arguments);

// Some files have a whole command in place of the program. It is cut down, and may become a label.
void title_settle(struct profile *profile, bool keeps_arguments);

// The labels, or else the program, or else "". The caller frees it.
char *title_of(const struct profile *profile);
