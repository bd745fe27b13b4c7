// refusals.h: for a file that cannot be imported, what to use in its place.
#pragma once

#include "import/head.h"

// NULL unless it is one of the formats that users are likely to try.
MUST_USE struct error *refuse_known_formats(const char *path, const struct head *head);
MUST_USE struct error *refuse_unknown_format(const char *path, const struct head *head);
