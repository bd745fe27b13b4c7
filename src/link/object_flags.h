// object_flags.h: which of -ffunction-sections and -fdata-sections did a link's objects have, and
// which of them lack one that would matter?
#pragma once

#include "link/data/first_use.h"
#include "link/job.h"

// Each fills in its part of the report. `job_folder` is the build hook's.
void note_compile_flags(struct link_report *report, const struct section_map *map,
                        const char *job_folder);
// The objects past `input_count` are not the link's own, but may be the parts of a partial link.
void note_function_sections(struct link_report *report, const struct section_map *map,
                            size_t input_count);
void note_data_sections(struct link_report *report, const struct data_graph *graph,
                        struct data_sectioning sectioning);
