// layout.h: what the layout view makes of --binary.
#pragma once

#include "view/viewer.h"

// An error unless each of the viewer's binaries is a build of something that it shows.
MUST_USE struct error *layout_check_binaries(const struct viewer *viewer);
