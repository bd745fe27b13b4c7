#include "explain/explanation.h"

#include "base/array.h"

void explanation_cleanup(struct explanation *explanation)
{
    arrfree(explanation->modules);
    arrfree(explanation->initializers);
    arrfree(explanation->files);
    arrfree(explanation->waits);
    EACH (advice, explanation->advice)
        free(advice->action);
    arrfree(explanation->advice);
    free(explanation->summary);
    free(explanation->traced_differently);
    start_trace_cleanup(&explanation->waterfall);
    catalog_cleanup(&explanation->catalog);
    arena_cleanup(&explanation->arena);
}

double explanation_phases_ns(const struct explanation *explanation)
{
    double ns = 0;
    for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
        ns += explanation->phases[phase].ns;
    return ns;
}
