// check_markdown.h: the result of `huddle check` as a comment for a pull request.
#pragma once

#include "gate/gate.h"

void check_print_markdown(const struct gate *gate);
