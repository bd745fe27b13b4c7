#include "trial/techniques/technique.h"

// The simplest come first, and win ties.
const struct trial_technique techniques[] = {
    {"baseline", {&stage_line_tables}},
    {"instrumented", {&stage_instrument}, .is_never_shipped = true},
    {"order", {&stage_order}, .source = "baseline"},
    {"pgo",
     {&stage_pgo},
     .source = "instrumented",
     .unspeculated = "pgo-no-speculation",
     .is_for_each_set = true},
    {"pgo-no-speculation",
     {&stage_pgo, &stage_no_speculation},
     .source = "instrumented",
     .is_for_each_set = true},
    {"autofdo", {&stage_autofdo}, .source = "baseline"},
    {"bolt", {&stage_bolt}},
    {"bolt-samples", {&stage_bolt_samples}},
    {"pgo+order", {&stage_pgo, &stage_order}, .source = "pgo"},
    {"pgo+bolt", {&stage_pgo, &stage_bolt}, .source = "instrumented"},
    {0},
};
