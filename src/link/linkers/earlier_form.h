// earlier_form.h: which sections hold a module's functions, without its link at hand.
#pragma once

#include "base/files/lines.h"
#include "link/linkers/section_map.h"

// `form` is what gold or GNU ld was given for the `earlier` order. A name of both orders gets the
// sections that it had there. The others are sought in the objects near the `build`, if there is
// one. Both orders are arrays, and `names` is borrowed.
struct section_map section_map_from_form(const struct lines *form, const char *const *earlier,
                                         const char *const *names, const struct binary *build);
