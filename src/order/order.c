#include "order/order.h"

// Returns how many of the functions had a name that was not there yet.
static size_t add_names(struct order *order, struct name_map **listed,
                        const struct workload *workload, const uint32_t *sequence)
{
    size_t count = 0;
    EACH (index, sequence) {
        const struct function *function = &workload->functions[*index];
        size_t before = arrlenu(order->names);
        for (uint32_t i = 0; i < function->name_count; i++)
            if (name_is_listable(function->names[i]) && name_map_add(listed, function->names[i]))
                arrput(order->names, function->names[i]);
        count += arrlenu(order->names) > before;
    }
    return count;
}

static void add_expectations(struct order *order, const struct workload *workload,
                             const uint32_t *sequence)
{
    AUTO_FREE uint64_t *now = addresses_as_linked(workload);
    AUTO_FREE uint64_t *then = addresses_in_order(workload, sequence);
    AUTO_ARRAY uint32_t *all = with_unmovable(workload, sequence);
    AUTO_ARRAY struct code_range *before = ranges_at(workload, all, now);
    AUTO_ARRAY struct code_range *after = ranges_at(workload, all, then);
    EACH (range, before)
        order->bytes += range->size;
    order->before = footprint_in_place(before);
    order->after = footprint_in_place(after);
    order->floor = footprint_floor(before);
    order->cost_before = layout_cost(workload, now);
}

struct order order_make(const struct workload *workload, const struct candidate *candidate,
                        const uint32_t *predicted, const char *const *leftovers)
{
    struct order order = {
        .algorithm = algorithm_names[candidate->algorithm],
        .function_count = arrlenu(candidate->sequence),
        .cost_after = candidate->cost,
    };
    AUTO_MAP struct name_map *listed = NULL;
    add_names(&order, &listed, workload, candidate->sequence);
    order.ran_names = arrlenu(order.names);
    order.predicted_count = add_names(&order, &listed, workload, predicted);
    EACH (name, leftovers)
        if (name_is_listable(*name) && name_map_add(&listed, *name))
            arrput(order.names, *name);
    add_expectations(&order, workload, candidate->sequence);
    return order;
}

void order_cleanup(struct order *order)
{
    arrfree(order->names);
}
