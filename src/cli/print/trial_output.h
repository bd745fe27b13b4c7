// trial_output.h: what a trial found.
#pragma once

#include "cli/print/judge_output.h"
#include "trial/trial.h"

json_t *trial_json(const struct trial *trial);
extern const char *const trial_columns[];                        // for print_for_scripts()
void trial_print(const struct trial *trial, enum format format); // for people
