// compare_text.h: the result of `compare`, for people.
#pragma once

#include "cli/print/judge_output.h"

void compare_print(const struct judgement *judgement, enum format format);
