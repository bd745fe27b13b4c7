// export_material.h: takes from the captures what a format of `huddle export` can hold.
#pragma once

#include "cli/inputs.h"
#include "export/exporter.h"

// From SOURCE_COUNT on they are in step with enum measure.
enum source {
    SOURCE_BOTH,
    SOURCE_CALLS,
    SOURCE_SAMPLES,
    SOURCE_ZONES,
    SOURCE_MEMORY,
    SOURCE_COUNT,
};

// What a job points into.
struct material {
    struct profile profile;
    struct labels labels;
    struct totals totals;
    struct playback playback;
    struct export_job job;
};
void material_cleanup(struct material *material);

MUST_USE struct error *material_take(struct material *material, const struct exporter *exporter,
                                     enum source source, bool mangled, char *const *captures,
                                     struct input_options *inputs);

// As the options spell them; NULL where they were not given.
struct gpu_choice {
    const char *event, *target, *layer, *stage;
};
MUST_USE struct error *gpu_choice_check(const struct gpu_choice *choice,
                                        const struct exporter *exporter);
MUST_USE struct error *material_take_gpu_event(struct material *material,
                                               const struct gpu_choice *choice,
                                               char *const *captures, struct input_options *inputs);
