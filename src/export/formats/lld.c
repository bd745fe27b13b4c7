// lld's --call-graph-ordering-file: "caller callee count", for the calls within one module.
#include "export/exporter.h"

#include "capture/profile_unit.h"
#include "export/module_choice.h"

#include <inttypes.h>

// lld splits lines at blanks, and takes a leading # for a comment.
static const char *linker_name(const struct profile *profile, uint32_t function)
{
    const struct function *symbol = &profile->functions[function].symbol;
    if (!symbol->name_count || !symbol->is_orderable)
        return NULL;
    const char *name = symbol->names[0];
    return *name && *name != '#' && !strpbrk(name, " \t\r\n\v\f") ? name : NULL;
}

// Samples count for the pair that they caught running, as they do in a merge.
static uint64_t weight_of(const struct profile *profile, const struct pair_totals *pair,
                          uint32_t module)
{
    if (profile->functions[pair->caller].module != module ||
        profile->functions[pair->callee].module != module || pair->caller == pair->callee ||
        !linker_name(profile, pair->caller) || !linker_name(profile, pair->callee))
        return 0;
    uint64_t weight = pair->calls;
    count_add(&weight, profile_calls_worth(profile, pair->self.weight));
    return MAX(weight, pair_count(pair));
}

static struct error *write_call_graph(const struct export_job *job, uint8_t **out)
{
    const struct profile *profile = job->profile;
    AUTO_FREE uint64_t *weights = must_calloc(arrlenu(profile->modules), sizeof *weights);
    EACH (pair, job->totals->pairs) {
        uint32_t module = profile->functions[pair->caller].module;
        count_add(&weights[module], weight_of(profile, pair, module));
    }
    uint32_t module = 0;
    TRY(module_choose(job, weights, "calls", &module));
    EACH (pair, job->totals->pairs) {
        uint64_t weight = weight_of(profile, pair, module);
        if (weight)
            write_line(out, "%s %s %" PRIu64, linker_name(profile, pair->caller),
                       linker_name(profile, pair->callee), weight);
    }
    return NULL;
}

const struct exporter exporter_lld = {
    .name = "lld",
    .synonyms = (const char *[]){"call-graph", "callgraph", "lld-call-graph", "lld-callgraph",
                                 "call-graph-ordering", "call-graph-ordering-file",
                                 "call-graph-order", "cgprofile", "cg-profile", NULL},
    .reader = "cc -fuse-ld=lld ... -Wl,--call-graph-ordering-file=",
    .write = write_call_graph,
};
