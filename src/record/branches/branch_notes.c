#include "record/branches/branch_notes.h"

#include "capture/call_sums.h"

struct call_map {
    struct call_to {
        struct spot to; // a function, or an entry of the PLT
        uint32_t caller, site;
        uint64_t flags;
    } key;
    uint64_t value;
};

// Where an entry of the PLT has led.
struct import_route {
    struct spot key, value;
};

static const struct function *own_function_at(struct spot spot)
{
    return spot.module && spot.module->is_own ? module_function_around(spot.module, spot.address)
                                              : NULL;
}

static bool is_entry(struct spot spot)
{
    return spot.module && module_counts_entry(spot.module, spot.address);
}

static void add_call(struct branch_notes *notes, const struct edge *edge,
                     const struct branch *branch, struct spot to, uint64_t count)
{
    bool is_import = to.module && to.module->is_own && !own_function_at(to);
    bool is_loop = branch->kind == BRANCH_JUMP && branch->to_function == branch->function;
    if (is_loop || (!is_import && !is_entry(to)))
        return;
    uint64_t flags =
        (edge->target ? 0 : CALL_INDIRECT) | (branch->kind == BRANCH_JUMP ? CALL_TAIL : 0);
    struct call_to call = {to, branch->function, branch->end, flags};
    count += hmget(notes->calls, call);
    hmput(notes->calls, call, count);
}

void branch_notes_add(struct branch_notes *notes, const struct edge *edge, struct spot to,
                      uint64_t count)
{
    struct module_table *table = notes->module_table;
    struct spot start = {edge->module, edge->start - edge->bias};
    const struct function *function = module_function_around(start.module, start.address);
    if (!function && is_entry(to))
        hmput(notes->imports, start, to);
    enum record_mode mode = table->record_options->mode;
    if (mode == MODE_STARTUP || !function || (!start.module->is_own && !is_entry(to)))
        return;

    uint64_t base = function->start + edge->bias;
    const struct function *target = own_function_at(to);
    struct branch branch = {
        .function = module_table_function(table, start.module, function),
        .start = (uint32_t)(edge->start - base),
        .from = (uint32_t)(edge->from - base),
        .end = (uint32_t)(edge->end - base),
        .to_function = target ? module_table_function(table, to.module, target) : NO_FUNCTION,
        .to = target ? (uint32_t)(to.address - target->start) : 0,
        .kind = edge->kind,
        .is_before_join = edge->is_before_join,
    };
    if (mode == MODE_BRANCHES)
        profile_add_branch(table->profile, branch, count);
    add_call(notes, edge, &branch, to, count);
}

void branch_notes_publish(struct branch_notes *notes)
{
    CLEANUP(call_sums) struct call_sums sums = {0};
    for (ptrdiff_t i = 0; i < hmlen(notes->calls); i++) {
        struct call_to call = notes->calls[i].key;
        struct spot callee = is_entry(call.to) ? call.to : hmget(notes->imports, call.to);
        if (callee.module)
            call_sums_add(&sums, &(struct call_count){
                                     call.caller,
                                     module_table_function(notes->module_table, callee.module,
                                                           own_function_at(callee)),
                                     call.site, (uint32_t)call.flags, notes->calls[i].value});
    }
    EACH (call, sums.calls)
        arrput(notes->module_table->profile->calls, *call);
}

void branch_notes_cleanup(struct branch_notes *notes)
{
    hmfree(notes->calls);
    hmfree(notes->imports);
}
