// The items of lanes: a window of some for the server, and all that fits for a standalone page.
#include "base/array.h"
#include "base/json.h"
#include "view/index/runs.h"
#include "view/index/window.h"
#include "view/viewer.h"

enum {
    MOST_PIECES = 8192, // of a lane in a window
    MOST_BLOCKS = 2000,
    PAGE_PIECES = 150000, // of all lanes in a standalone page: about 5 MB
    PAGE_BLOCKS = 50000,
    PAGE_TEXT_WEIGHT = 8, // a piece with a text counts as this many
};

static void answer_piece(const struct lane *lane, const struct lane_summary *piece, uint8_t **out)
{
    const uint64_t fields[] = {piece->start, piece->end,
                               piece->count, lane_has_texts(lane->kind) ? 0 : piece->value,
                               piece->low,   piece->high};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (i >= 3 && lane->kind == LANE_PLOT)
            put_json(out, json_real(plot_value_of(fields[i])));
        else
            put_integer(out, "", fields[i]);
        arrput(*out, ',');
    }
}

static void answer_lane(const struct timeline_index *index, uint32_t number, struct window window,
                        uint8_t **out)
{
    const struct lane *lane = &index->lanes[number];
    bool is_partial;
    AUTO_ARRAY struct lane_summary *pieces = window_read(lane, &index->store, window, &is_partial);
    put_integer(out, "\"", number);
    put_raw(out, is_partial ? "\":{\"isPartial\":true,\"pieces\":[" : "\":{\"pieces\":[");
    EACH (piece, pieces)
        answer_piece(lane, piece, out);
    put_close(out, ']');
    if (lane_has_texts(lane->kind)) {
        json_t *texts = json_array();
        AUTO_ARRAY uint8_t *buffer = NULL;
        EACH (piece, pieces)
            json_array_append_new(texts, json_text(index_text(index, piece->value, &buffer)));
        put_raw(out, ",\"texts\":");
        put_json(out, texts);
    }
    put_raw(out, "},");
}

static struct error *answer_window(const struct viewer *viewer, const char *query, uint8_t **out)
{
    const struct timeline_index *index = viewer->index;
    AUTO_ARRAY uint32_t *lanes = query_lanes(index, query);
    struct window window = {query_number(query, "from", 0), query_number(query, "to", 0),
                            query_number(query, "step", 0)};
    put_raw(out, "{");
    EACH (lane, lanes) {
        window.most = index->lanes[*lane].kind == LANE_ALLOCATIONS ? MOST_BLOCKS : MOST_PIECES;
        answer_lane(index, *lane, window, out);
    }
    put_close(out, '}');
    return NULL;
}

const struct route route_window = {"window", .needs_index = true, .answer = answer_window};

// How a page is kept small. Its short lanes are whole, as they can be beside very long ones.
struct thinning {
    uint64_t step;
    uint64_t whole; // the weight of the heaviest lane that is kept whole
};

static uint64_t piece_weight(const struct lane *lane)
{
    return lane->kind == LANE_ALLOCATIONS ? 0 : lane_has_texts(lane->kind) ? PAGE_TEXT_WEIGHT : 1;
}

static uint64_t count_of(const struct timeline_index *index, const struct lane *lane)
{
    return run_summary(index, (uint32_t)(lane - index->lanes), 0, UINT64_MAX).count;
}

static uint64_t step_for(const struct timeline_index *index, const struct lane *lane,
                         struct thinning thinning)
{
    return count_of(index, lane) * piece_weight(lane) <= thinning.whole ? 0 : thinning.step;
}

static bool fits_in_page(const struct timeline_index *index, struct thinning thinning)
{
    size_t room = PAGE_PIECES;
    EACH (lane, index->lanes) {
        if (lane->kind == LANE_ALLOCATIONS)
            continue;
        struct window window = {0, UINT64_MAX, step_for(index, lane, thinning),
                                room / piece_weight(lane)};
        bool is_partial;
        AUTO_ARRAY struct lane_summary *pieces =
            window_read(lane, &index->store, window, &is_partial);
        if (is_partial)
            return false;
        room -= arrlenu(pieces) * piece_weight(lane);
    }
    return true;
}

static int lightest_first(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Whole lanes get up to half of the room. Steps go from coarse to fine, the cheap tries first.
static struct thinning finest_thinning(const struct timeline_index *index)
{
    struct thinning thinning = {.step = 1};
    AUTO_ARRAY uint64_t *weights = NULL;
    EACH (lane, index->lanes) {
        arrput(weights, count_of(index, lane) * piece_weight(lane));
        uint64_t end = run_summary(index, (uint32_t)(lane - index->lanes), 0, UINT64_MAX).end;
        thinning.step = MAX(thinning.step, end / 16);
    }
    SORT(weights, lightest_first);
    uint64_t total = 0;
    EACH (weight, weights) {
        if (weight > weights && *weight > weight[-1] && total <= PAGE_PIECES / 2)
            thinning.whole = weight[-1];
        total += *weight;
    }
    if (total <= PAGE_PIECES)
        return (struct thinning){0};
    while (thinning.step > 1 &&
           fits_in_page(index, (struct thinning){thinning.step / 2, thinning.whole}))
        thinning.step /= 2;
    return thinning;
}

static struct error *answer_embedded_lanes(const struct viewer *viewer, const char *query,
                                           uint8_t **out)
{
    (void)query;
    const struct timeline_index *index = viewer->index;
    if (!viewer->is_standalone)
        return NULL;
    struct thinning thinning = finest_thinning(index);
    uint64_t block_room = PAGE_BLOCKS;
    put_integer(out, "{\"step\":", thinning.step);
    put_raw(out, ",\"lanes\":{");
    EACH (lane, index->lanes) {
        struct window window = {0, UINT64_MAX, step_for(index, lane, thinning), SIZE_MAX};
        if (lane->kind == LANE_ALLOCATIONS) {
            uint64_t count = count_of(index, lane);
            window.most = count <= MAX(block_room / 2, LARGEST_BLOCKS) ? count : 0;
            block_room -= MIN(window.most, block_room);
        }
        answer_lane(index, (uint32_t)(lane - index->lanes), window, out);
    }
    put_close(out, '}');
    put_close(out, '}');
    return NULL;
}

const struct route route_embedded_lanes = {"embedded-lanes", true, true, answer_embedded_lanes};
