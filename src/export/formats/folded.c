// Folded stacks, for flame graphs: "main;draw;blend 42", from the outermost function on.
//
// Call counts have no stacks. Without samples, each pair is a stack of two with its count.
#include "export/exporter.h"
#include "export/stack_walk.h"

#include <inttypes.h>
#include <string.h>

// The format has no escapes.
static char **frame_names(const struct export_job *job)
{
    char **names = NULL;
    EACH (name, job->names) {
        arrput(names, export_plain_text(*name));
        for (char *at = arrlast(names); (at = strchr(at, ';'));)
            *at = ':';
    }
    return names;
}

static struct error *write_folded(const struct export_job *job, uint8_t **out)
{
    AUTO_STRINGS char **names = frame_names(job);
    enum measure shown = export_shown(job);
    CLEANUP(stack_walk)
    struct stack_walk walk = {job, shown == MEASURE_CPU ? MEASURE_SAMPLES : shown};
    while (stack_walk_next(&walk)) {
        EACH (name, walk.names) {
            write_bytes(out, names[*name], strlen(names[*name]));
            arrput(*out, name < &arrlast(walk.names) ? ';' : ' ');
        }
        write_line(out, "%" PRIu64, walk.weight);
    }
    return NULL;
}

const struct exporter exporter_folded = {
    .name = "folded",
    .synonyms = (const char *[]){"folded-stacks", "collapsed", "stackcollapse", "stacks",
                                 "flamegraph", NULL},
    .reader = "flamegraph.pl ",
    .takes_zones = true,
    .write = write_folded,
};
