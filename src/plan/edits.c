#include "plan/edits.h"

#include "base/files/path.h"

// Marks the sequence up to that function, or all of it. Returns whether it got there.
static bool mark_until(const struct workload *workload, const uint32_t *sequence, const char *last,
                       bool *is_early)
{
    EACH (function, sequence) {
        is_early[*function] = true;
        if (function_is_meant_by(&workload->functions[*function], last))
            return true;
    }
    return false;
}

static bool drop_late_functions(const struct workload *workload, const char *last, bool *is_dropped)
{
    AUTO_FREE bool *is_early = must_calloc(workload_size(workload), sizeof *is_early);
    bool has_last = false;
    EACH (trace, workload->traces)
        has_last |= mark_until(workload, trace->functions, last, is_early);
    for (uint32_t i = 0; has_last && i < workload_size(workload); i++)
        is_dropped[i] = !is_early[i];
    return has_last;
}

static bool is_denied(const struct function *function, struct name_set *denied)
{
    for (uint32_t i = 0; i < function->name_count; i++)
        if (name_set_has(denied, function->names[i]))
            return true;
    return false;
}

static void remove_from(uint32_t **sequence, const bool *is_dropped)
{
    AUTO_ARRAY uint32_t *all = TAKE(*sequence);
    EACH (function, all)
        if (!is_dropped[*function])
            arrput(*sequence, *function);
}

static void add_names_that_ran(const struct workload *workload, struct name_map **ran)
{
    EACH (index, workload->ran)
        for (uint32_t i = 0; i < workload->functions[*index].name_count; i++)
            name_map_add(ran, workload->functions[*index].names[i]);
}

// A mapping does not say which library a name is of, but what ran in another is of that one.
static void find_leftovers(struct planned_module *planned, struct name_map **ran_anywhere,
                           struct plan_edits *edits)
{
    const struct workload *workload = &planned->workload;
    AUTO_MAP struct name_map *ran_here = NULL;
    add_names_that_ran(workload, &ran_here);
    struct name_map **ran = planned->binary ? &ran_here : ran_anywhere;
    AUTO_ARRAY const char **names = NULL;
    EACH (function, workload->functions)
        if (function_is_listable(function) && !function_is_startup_glue(function))
            arrput(names, function->names[0]);
    EACH (name, planned->binary ? names : edits->mapped_names)
        if (shgeti(*ran, *name) < 0 && !name_set_has(&edits->denied, *name))
            arrput(planned->leftovers, *name);
}

// Returns whether the module has the last symbol.
static bool edit_module(struct planned_module *planned, struct plan_edits *edits)
{
    const struct workload *workload = &planned->workload;
    AUTO_FREE bool *is_dropped = must_calloc(workload_size(workload), sizeof *is_dropped);
    bool has_last =
        edits->last_symbol && drop_late_functions(workload, edits->last_symbol, is_dropped);
    for (uint32_t i = 0; i < workload_size(workload); i++)
        is_dropped[i] |= is_denied(&workload->functions[i], &edits->denied);
    EACH (candidate, planned->candidates)
        remove_from(&candidate->sequence, is_dropped);
    remove_from(&planned->predicted, is_dropped);
    return has_last;
}

struct error *plan_edit(struct planned_module *plan, struct plan_edits *edits)
{
    AUTO_MAP struct name_map *ran = NULL;
    if (edits->adds_leftovers)
        EACH (planned, plan)
            add_names_that_ran(&planned->workload, &ran);
    bool has_last = false;
    EACH (planned, plan) {
        has_last |= edit_module(planned, edits);
        if (edits->adds_leftovers)
            find_leftovers(planned, &ran, edits);
        if (!planned->candidates->sequence)
            return error_hint(
                error_new("the deny list leaves nothing of %s to order", path_name(planned->path)),
                "deny less, or leave that module's profile out");
    }
    if (edits->last_symbol && !has_last)
        return error_hint(
            error_new("--last-symbol names %s, which never had a first call", edits->last_symbol),
            "it may be inlined; `huddle report` lists the functions that ran");
    return NULL;
}
