#include "order/heavy_arcs.h"

#include <string.h>

enum {
    WEIGHT_CLASSES = 1 << 15,
    SIDES = 2,
};

// Positive floats rank as their bits do, and the top ones tell counts that are 1% apart.
static uint32_t weight_class(float count)
{
    uint32_t bits;
    memcpy(&bits, &count, sizeof bits);
    return WEIGHT_CLASSES - 1 - (bits >> 16);
}

static struct lists arcs_by_class(const struct arc *arcs)
{
    CLEANUP(lists) struct lists classes = {0};
    EACH (arc, arcs) {
        lists_open(&classes);
        lists_add(&classes, weight_class(arc->count));
    }
    return lists_inverted(&classes, WEIGHT_CLASSES);
}

struct arc *heavy_arcs(const struct workload *workload, uint32_t most_each, size_t most)
{
    CLEANUP(lists) struct lists heaviest_first = arcs_by_class(workload->arcs);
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
