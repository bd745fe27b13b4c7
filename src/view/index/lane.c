#include "view/index/lane.h"

enum {
    PAGE_ITEMS = 128,
    FAN_OUT = 16,
    ITEM_MOST_BYTES = 30,
};

void lane_add_page(struct lane *lane, const struct lane_summary *page)
{
    arrput(lane->levels[0], *page);
    for (int level = 0; level + 1 < LANE_LEVELS && arrlen(lane->levels[level]) % FAN_OUT == 0;
         level++) {
        struct lane_summary sum = {0};
        for (size_t i = arrlenu(lane->levels[level]) - FAN_OUT; i < arrlenu(lane->levels[level]);
             i++)
            summary_add(lane->kind, &sum, &lane->levels[level][i]);
        arrput(lane->levels[level + 1], sum);
    }
}

struct lane_summary lane_store_tail(const struct lane *lane, struct lane_store *store)
{
    struct lane_summary page = lane->tail;
    page.size = arrlenu(lane->tail_bytes);
    page.offset = lane_store_append(store, lane->tail_bytes, page.size);
    return page;
}

static uint8_t *put_number(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

// An item is its end and its value as steps from the one before, and its duration.
void lane_add(struct lane *lane, struct lane_store *store, struct item item)
{
    item.end = MAX(item.end, lane->last.end);
    struct item before = lane->tail.count ? lane->last : (struct item){0};
    uint64_t step = item.value - before.value;
    uint8_t *at = arraddnptr(lane->tail_bytes, ITEM_MOST_BYTES);
    at = put_number(put_number(at, item.end - before.end), item.end - item.start);
    at = put_number(at, step << 1 ^ (uint64_t)((int64_t)step >> 63));
    stbds_header(lane->tail_bytes)->length = (size_t)(at - lane->tail_bytes);

    struct lane_summary one = summary_of_item(lane->kind, item);
    summary_add(lane->kind, &lane->tail, &one);
    lane->last = item;
    if (lane->tail.count < PAGE_ITEMS)
        return;
    struct lane_summary page = lane_store_tail(lane, store);
    lane_add_page(lane, &page);
    lane->tail.count = 0;
    ARRAY_CLEAR(lane->tail_bytes);
}

struct visit {
    const struct lane *lane;
    const struct lane_store *store;
    lane_visitor *wants_detail;
    void *context;
    uint8_t *buffer;
};

static void visit_items(const struct visit *visit, struct reader page)
{
    for (struct item item = {0}; reader_left(&page);) {
        item.end += read_varint(&page);
        item.start = item.end - read_varint(&page);
        uint64_t step = read_varint(&page);
        item.value += step >> 1 ^ -(step & 1);
        struct lane_summary one = summary_of_item(visit->lane->kind, item);
        visit->wants_detail(&one, visit->context);
    }
}

static bool is_opened(const struct visit *visit, const struct lane_summary *summary)
{
    return summary->count && visit->wants_detail(summary, visit->context) && summary->count > 1;
}

static void visit_summary(struct visit *visit, int level, size_t index)
{
    const struct lane_summary *summary = &visit->lane->levels[level][index];
    if (!is_opened(visit, summary))
        return;
    if (level == 0)
        visit_items(visit,
                    lane_store_read(visit->store, summary->offset, summary->size, &visit->buffer));
    for (size_t i = 0; level > 0 && i < FAN_OUT; i++)
        visit_summary(visit, level - 1, index * FAN_OUT + i);
}

void lane_visit(const struct lane *lane, const struct lane_store *store, lane_visitor *wants_detail,
                void *context)
{
    struct visit visit = {lane, store, wants_detail, context};
    for (int level = LANE_LEVELS; level-- > 0;) {
        size_t covered = level + 1 < LANE_LEVELS ? arrlenu(lane->levels[level + 1]) * FAN_OUT : 0;
        for (size_t i = covered; i < arrlenu(lane->levels[level]); i++)
            visit_summary(&visit, level, i);
    }
    if (is_opened(&visit, &lane->tail))
        visit_items(&visit, reader_over(lane->tail_bytes, arrlenu(lane->tail_bytes)));
    arrfree(visit.buffer);
}

void lane_cleanup(struct lane *lane)
{
    for (int level = 0; level < LANE_LEVELS; level++)
        arrfree(lane->levels[level]);
    arrfree(lane->tail_bytes);
}
