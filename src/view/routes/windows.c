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

static bool fits_in_page(const struct timeline_index *index, uint64_t step)
{
    size_t room = PAGE_PIECES;
    EACH (lane, index->lanes) {
        if (lane->kind == LANE_ALLOCATIONS)
            continue;
        size_t weight = lane_has_texts(lane->kind) ? PAGE_TEXT_WEIGHT : 1;
        bool is_partial;
        AUTO_ARRAY struct lane_summary *pieces = window_read(
            lane, &index->store, (struct window){0, UINT64_MAX, step, room / weight}, &is_partial);
        if (is_partial)
            return false;
        room -= arrlenu(pieces) * weight;
    }
    return true;
}

// From coarse to fine, since those tries are the cheap ones.
static uint64_t finest_step(const struct timeline_index *index)
{
    uint64_t items = 0, step = 1;
    EACH (lane, index->lanes) {
        struct lane_summary all =
            run_summary(index, (uint32_t)(lane - index->lanes), 0, UINT64_MAX);
        items += lane->kind == LANE_ALLOCATIONS
                     ? 0
                     : all.count * (lane_has_texts(lane->kind) ? PAGE_TEXT_WEIGHT : 1);
        step = MAX(step, all.end / 16);
    }
    if (items <= PAGE_PIECES)
        return 0;
    while (step > 1 && fits_in_page(index, step / 2))
        step /= 2;
    return step;
}

static struct error *answer_embedded_lanes(const struct viewer *viewer, const char *query,
                                           uint8_t **out)
{
    (void)query;
    const struct timeline_index *index = viewer->index;
    if (!viewer->is_standalone)
        return NULL;
    uint64_t step = finest_step(index), block_room = PAGE_BLOCKS;
    put_integer(out, "{\"step\":", step);
    put_raw(out, ",\"lanes\":{");
    for (uint32_t i = 0; i < arrlenu(index->lanes); i++) {
        struct window window = {0, UINT64_MAX, step, SIZE_MAX};
        if (index->lanes[i].kind == LANE_ALLOCATIONS) {
            uint64_t count = run_summary(index, i, 0, UINT64_MAX).count;
            window.most = count <= block_room / 2 ? count : 0;
            block_room -= window.most;
        }
        answer_lane(index, i, window, out);
    }
    put_close(out, '}');
    put_close(out, '}');
    return NULL;
}

const struct route route_embedded_lanes = {"embedded-lanes", true, true, answer_embedded_lanes};
