// A merge, by time, of the lanes that have each process's whole usage.
#include "view/index/peak.h"

#include "analyze/zones/name_tree.h"
#include "view/index/runs.h"

enum {
    POINTS_AT_ONCE = 1024
};

struct cursor {
    uint32_t lane;
    uint64_t time_ns;    // of its next point
    uint64_t bytes;      // until then
    uint64_t read;       // points of the lane
    struct item *points; // array: those that were read last
    size_t next;
};

static bool keep_point(uint32_t lane, uint64_t number, const struct lane_summary *point,
                       void *points)
{
    (void)lane, (void)number;
    arrput(*(struct item **)points, ((struct item){point->start, point->end, point->value}));
    return true;
}

static bool has_next(const struct timeline_index *index, struct cursor *cursor)
{
    if (cursor->next == arrlenu(cursor->points)) {
        ARRAY_CLEAR(cursor->points);
        run_read(index, cursor->lane, cursor->read, POINTS_AT_ONCE, keep_point, &cursor->points);
        cursor->read += arrlenu(cursor->points);
        cursor->next = 0;
    }
    return arrlen(cursor->points) > 0;
}

// Passes the points of one moment. Gives what was held at it, which includes a block that came and
// went within one tick of the clock.
static uint64_t pass_moment(const struct timeline_index *index, struct cursor *cursor)
{
    uint64_t before = cursor->bytes, most = 0;
    while (has_next(index, cursor) && cursor->points[cursor->next].end <= cursor->time_ns) {
        cursor->bytes = cursor->points[cursor->next++].value;
        most = MAX(most, cursor->bytes);
    }
    return most > before ? most : cursor->bytes;
}

static int latest_first(const void *a, const void *b)
{
    return COMPARE(((const struct cursor *)b)->time_ns, ((const struct cursor *)a)->time_ns);
}

struct item peak_of_processes(const struct timeline_index *index)
{
    AUTO_ARRAY struct cursor *queue = NULL;
    for (uint32_t i = 0; i < arrlenu(index->lanes); i++)
        if (index->lanes[i].kind == LANE_USAGE && index->lanes[i].owner == TREE_ROOT)
            arrput(queue, ((struct cursor){i, run_summary(index, i, 0, UINT64_MAX).start}));
    if (arrlen(queue) == 1)
        return index->lanes[queue->lane].top;
    SORT(queue, latest_first);

    struct item peak = {0};
    for (uint64_t total = 0; arrlen(queue);) {
        uint64_t now_ns = arrlast(queue).time_ns, held = total;
        while (arrlen(queue) && arrlast(queue).time_ns == now_ns) {
            struct cursor cursor = arrpop(queue);
            uint64_t before = cursor.bytes;
            held += pass_moment(index, &cursor) - before;
            total += cursor.bytes - before;
            if (!arrlen(cursor.points)) {
                arrfree(cursor.points);
                continue;
            }
            cursor.time_ns = cursor.points[cursor.next].end;
            size_t place = LOWER_BOUND(i, arrlenu(queue), queue[i].time_ns > cursor.time_ns);
            arrins(queue, place, cursor);
        }
        if (held > peak.value)
            peak = (struct item){now_ns, now_ns, held};
    }
    return peak;
}
