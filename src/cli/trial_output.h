// trial_output.h: what a trial found.
#pragma once

#include "cli/timing.h"
#include "trial/trial.h"

json_t *trial_json(const struct trial *trial);
void trial_print_for_people(const struct trial *trial, enum format format);
void trial_print_for_scripts(const struct trial *trial, enum format format);
