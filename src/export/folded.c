// Folded stacks, for flame graphs: "main;draw;blend 42", from the outermost function on.
//
// Call counts have no stacks. Without samples, each pair is a stack of two with its count.
#include "export/exporter.h"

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

static void write_stack(const struct profile *profile, char *const *names,
                        const struct stack_sample *sample, uint8_t **out)
{
    AUTO_ARRAY const char **stack = NULL;
    for (uint32_t at = sample->frame; at != NO_FRAME; at = profile->frames[at].caller)
        arrput(stack, names[profile->frames[at].function]);
    for (size_t i = arrlenu(stack); i-- > 0;) {
        write_bytes(out, stack[i], strlen(stack[i]));
        arrput(*out, i > 0 ? ';' : ' ');
    }
    write_line(out, "%" PRIu64, sample->count);
}

static struct error *write_folded(const struct export_job *job, uint8_t **out)
{
    AUTO_STRINGS char **names = frame_names(job);
    EACH (sample, job->profile->samples)
        write_stack(job->profile, names, sample, out);
    if (!job->profile->samples)
        EACH (pair, job->totals->pairs)
            write_line(out, "%s;%s %" PRIu64, names[pair->caller], names[pair->callee],
                       pair->calls);
    return NULL;
}

const struct exporter exporter_folded = {
    .name = "folded",
    .synonyms = (const char *[]){"folded-stacks", "collapsed", "stackcollapse", "stacks",
                                 "flamegraph", NULL},
    .reader = "flamegraph.pl ",
    .write = write_folded,
};
