#include "order/algorithms/heavy_arcs.h"

#include "order/ranking.h"

enum {
    SIDES = 2
};

static struct lists arcs_by_magnitude(const struct arc *arcs)
{
    CLEANUP(lists) struct lists classes = {0};
    EACH (arc, arcs) {
        lists_open(&classes);
        lists_add(&classes, MAGNITUDES - 1 - magnitude_of(arc->count));
    }
    return lists_inverted(&classes, MAGNITUDES);
}

struct arc *heavy_arcs(const struct workload *workload, uint32_t most_each, size_t most)
{
    CLEANUP(lists) struct lists heaviest_first = arcs_by_magnitude(workload->arcs);
    AUTO_FREE uint32_t *degrees = must_calloc(workload_size(workload), sizeof *degrees);
    struct arc *kept = NULL;
    EACH (index, heaviest_first.items) {
        struct arc arc = workload->arcs[*index];
        uint32_t *caller = &degrees[arc.caller], *callee = &degrees[arc.callee];
        if (MAX(*caller, *callee) >= most_each ||
            (arrlenu(kept) >= most && MIN(*caller, *callee) >= SIDES))
            continue;
        arrput(kept, arc);
        ++*caller;
        ++*callee;
    }
    return kept;
}
