#include "order/link_order.h"

#include "order/ranking.h"

// In a plain link, the functions that ran go back in the table only where another section starts.
static const double least_share_going_back = 0.1;

// By function: the number of its entry. One that has none stays behind its neighbour.
static double *entry_numbers(const struct workload *workload, const struct code_range *entries)
{
    const struct function *functions = workload->functions;
    uint32_t count = workload_size(workload);
    double *numbers = must_calloc(count, sizeof *numbers);
    EACH (entry, entries) {
        size_t at = LOWER_BOUND(i, count, functions[i].start < entry->start);
        if (at < count && functions[at].start == entry->start)
            numbers[at] = (double)(entry - entries + 1);
    }
    for (uint32_t i = 1; i < count; i++)
        numbers[i] = numbers[i] > 0 ? numbers[i] : numbers[i - 1];
    return numbers;
}

void link_order_recover(struct workload *workload, const struct code_range *entries)
{
    AUTO_FREE double *numbers = entry_numbers(workload, entries);
    double going_back = 0;
    EACH (function, workload->ran)
        going_back += *function && numbers[*function] < numbers[*function - 1];
    if (going_back <= least_share_going_back * (double)arrlen(workload->ran))
        return;
    AUTO_ARRAY uint32_t *functions = indexes_below(workload_size(workload));
    sort_by_key(functions, numbers);
    workload->link_places = must_calloc(workload_size(workload), sizeof *workload->link_places);
    EACH (function, functions)
        workload->link_places[*function] = (uint32_t)(function - functions);
}

static int by_link_place(const void *a, const void *b, void *workload)
{
    return COMPARE(link_place(workload, *(const uint32_t *)a),
                   link_place(workload, *(const uint32_t *)b));
}

void link_order_sort(const struct workload *workload, uint32_t *sequence)
{
    if (sequence)
        qsort_r(sequence, arrlenu(sequence), sizeof *sequence, by_link_place, (void *)workload);
}
