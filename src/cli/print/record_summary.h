// record_summary.h: tells the user what a recording holds, and what it lacks.
#pragma once

#include "record/recorder.h"

void record_summary_say(const struct recording_plan *plan, const struct recording_result *result);
