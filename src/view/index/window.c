#include "view/index/window.h"

#include "base/array.h"

enum {
    WIDEST_SUMMARY = 3 // in steps; one that is narrower is not opened
};

struct reading {
    enum lane_kind kind;
    struct window window;
    struct lane_summary *pieces, before;
    uint64_t joins_until; // the end of the last piece's step, if that piece is small
    bool is_partial, is_past;
};

static void add_piece(struct reading *reading, const struct lane_summary *piece)
{
    uint64_t step = reading->window.step;
    bool is_small = piece->count > 1 || piece->end - piece->start < step;
    if (is_small && piece->start < reading->joins_until) {
        summary_add(reading->kind, &arrlast(reading->pieces), piece);
    } else if (arrlenu(reading->pieces) < reading->window.most) {
        arrput(reading->pieces, *piece);
        reading->joins_until = is_small && step ? (piece->start / step + 1) * step : 0;
    } else {
        reading->is_partial = true;
    }
}

static bool take_pieces(const struct lane_summary *summary, void *context)
{
    struct reading *reading = context;
    const struct window *window = &reading->window;
    if (reading->is_partial || reading->is_past)
        return false;
    if (summary->end < window->from) {
        reading->before = summary_of_item(
            reading->kind, (struct item){summary->end, summary->end, summary->value});
        return false;
    }
    if (summary->start > window->to && !lane_has_values(reading->kind)) {
        reading->is_past = true;
        return false;
    }
    // One that straddles an edge is opened, so that the value there is exact.
    if (summary->count > 1 && (summary->end - summary->start >= WIDEST_SUMMARY * window->step ||
                               summary->start < window->from || summary->end > window->to))
        return true;
    reading->is_past = summary->start > window->to;
    if (reading->is_past)
        arrput(reading->pieces, *summary);
    else
        add_piece(reading, summary);
    return false;
}

static bool spans(const struct window *window, const struct lane_summary *block)
{
    return block->start < window->from && block->end > window->to;
}

static bool overlaps(const struct window *window, const struct lane_summary *summary)
{
    return summary->start <= window->to && summary->end >= window->from;
}

static bool take_blocks_that_begin_or_end(const struct lane_summary *summary, void *context)
{
    struct reading *reading = context;
    if (reading->is_partial || !overlaps(&reading->window, summary))
        return false;
    if (summary->count == 1 && !spans(&reading->window, summary)) {
        reading->is_partial = arrlenu(reading->pieces) == reading->window.most;
        arrput(reading->pieces, *summary);
    }
    return true;
}

// `pieces` is kept in order of size, the largest first.
static bool take_largest_blocks(const struct lane_summary *summary, void *context)
{
    struct reading *reading = context;
    size_t count = arrlenu(reading->pieces);
    if (!overlaps(&reading->window, summary) ||
        (count == LARGEST_BLOCKS && summary->high <= arrlast(reading->pieces).high))
        return false;
    if (summary->count == 1 && (reading->is_partial || spans(&reading->window, summary))) {
        size_t at = LOWER_BOUND(i, count, reading->pieces[i].high >= summary->high);
        arrins(reading->pieces, at, *summary);
        arrsetlen(reading->pieces, MIN(count + 1, LARGEST_BLOCKS));
    }
    return true;
}

static int by_start(const void *left, const void *right)
{
    const struct lane_summary *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static void read_blocks(const struct lane *lane, const struct lane_store *store,
                        struct reading *reading)
{
    lane_visit(lane, store, take_blocks_that_begin_or_end, reading);
    AUTO_ARRAY struct lane_summary *inside = TAKE(reading->pieces);
    lane_visit(lane, store, take_largest_blocks, reading);
    if (!reading->is_partial)
        EACH (block, inside)
            arrput(reading->pieces, *block);
    SORT(reading->pieces, by_start);
}

struct lane_summary *window_read(const struct lane *lane, const struct lane_store *store,
                                 struct window window, bool *is_partial)
{
    struct reading reading = {lane->kind, window};
    if (lane->kind == LANE_ALLOCATIONS)
        read_blocks(lane, store, &reading);
    else
        lane_visit(lane, store, take_pieces, &reading);
    if (reading.before.count && lane_has_values(lane->kind))
        arrins(reading.pieces, 0, reading.before);
    *is_partial = reading.is_partial;
    return reading.pieces;
}
