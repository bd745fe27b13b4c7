#include "import/perf/events.h"

#include "base/array.h"
#include "base/text.h"

#include <inttypes.h>

enum {
    WORD = 8,
    FORMAT_LOST = 1 << 4, // these two are newer than some systems' headers
    BRANCH_HAS_INDEX = 1 << 17,
    AFTER_ID = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU,
    AFTER_TIME = PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER,
};

struct event_id {
    uint64_t key;
    size_t value;
};

static char *default_name(const struct perf_event_attr *attr)
{
    static const char *const hardware[] = {
        "cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branches",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
    };
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults",
    };
    uint32_t generic = (uint32_t)attr->config; // the rest names the kind of core
    if (attr->type == PERF_TYPE_HARDWARE && generic < COUNT_OF(hardware))
        return must_strdup(hardware[generic]);
    if (attr->type == PERF_TYPE_SOFTWARE && attr->config < COUNT_OF(software))
        return must_strdup(software[attr->config]);
    return text_format("event-%u-%#" PRIx64, attr->type, (uint64_t)attr->config);
}

void perf_events_add(struct perf_events *events, struct reader in)
{
    uint64_t size = uint_at(in, offsetof(struct perf_event_attr, size), 4) ?: PERF_ATTR_SIZE_VER0;
    struct reader attr = read_part(&in, size);
    struct perf_event event = {0};
    if (!read_struct(&attr, &event.attr, MIN(size, sizeof event.attr)))
        return;
    event.name = default_name(&event.attr);
    arrput(events->items, event);
    while (reader_left(&in) >= WORD)
        perf_events_add_id(events, arrlenu(events->items) - 1, read_uint(&in, WORD));
}

void perf_events_add_id(struct perf_events *events, uint64_t index, uint64_t id)
{
    if (index < arrlenu(events->items))
        hmput(events->ids, id, index);
}

// The records that perf makes up itself have id 0, and the first event's layout.
struct perf_event *perf_event_of_id(struct perf_events *events, uint64_t id)
{
    if (!id || arrlen(events->items) < 2)
        return events->items;
    ptrdiff_t at = hmgeti(events->ids, id);
    return at < 0 ? NULL : &events->items[events->ids[at].value];
}

void perf_event_rename(struct perf_event *event, const char *name)
{
    if (!event || !*name)
        return;
    free(event->name);
    event->name = must_strdup(name);
}

void perf_events_cleanup(struct perf_events *events)
{
    EACH (event, events->items)
        free(event->name);
    arrfree(events->items);
    hmfree(events->ids);
}

static size_t size_of_fields(uint64_t fields)
{
    return WORD * (size_t)__builtin_popcountll(fields);
}

static uint64_t read_if(struct reader *in, uint64_t is_there)
{
    return is_there ? read_uint(in, WORD) : 0;
}

static struct reader read_items(struct reader *in, uint64_t count, size_t item_size)
{
    return read_part(in, count <= reader_left(in) ? count * item_size : SIZE_MAX);
}

static void skip_counters(struct reader *in, uint64_t format)
{
    uint64_t count = format & PERF_FORMAT_GROUP ? read_uint(in, WORD) : 1;
    read_bytes(in, size_of_fields(
                       format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)));
    read_items(in, count, WORD + size_of_fields(format & (PERF_FORMAT_ID | FORMAT_LOST)));
}

// However their layouts differ, all events have the id in the same place.
static uint64_t id_of_sample(uint64_t fields, struct reader body)
{
    if (fields & PERF_SAMPLE_IDENTIFIER)
        return uint_at(body, 0, WORD);
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    return fields & PERF_SAMPLE_ID ? uint_at(body, size_of_fields(fields & before), WORD) : 0;
}

bool perf_sample_parse(struct perf_events *events, struct reader body, struct perf_sample *out)
{
    const struct perf_event *event =
        events->items
            ? perf_event_of_id(events, id_of_sample(events->items->attr.sample_type, body))
            : NULL;
    if (!event)
        return false;
    const struct perf_event_attr *attr = &event->attr;
    uint64_t fields = attr->sample_type;
    struct reader in = body;
    *out = (struct perf_sample){event, .period = attr->freq ? 1 : attr->sample_period};
    read_if(&in, fields & PERF_SAMPLE_IDENTIFIER);
    out->address = read_if(&in, fields & PERF_SAMPLE_IP);
    uint64_t task = read_if(&in, fields & PERF_SAMPLE_TID);
    out->process = (uint32_t)task;
    out->thread = (uint32_t)(task >> 32);
    out->time_ns = read_if(&in, fields & PERF_SAMPLE_TIME);
    read_bytes(&in, size_of_fields(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                             PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)));
    if (fields & PERF_SAMPLE_PERIOD)
        out->period = read_uint(&in, WORD);
    if (fields & PERF_SAMPLE_READ)
        skip_counters(&in, attr->read_format);
    out->chain = read_items(&in, read_if(&in, fields & PERF_SAMPLE_CALLCHAIN), WORD);
    if (fields & PERF_SAMPLE_RAW)
        read_bytes(&in, read_uint(&in, 4));
    if (fields & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = read_uint(&in, WORD);
        read_if(&in, attr->branch_sample_type & BRANCH_HAS_INDEX);
        out->branches = read_items(&in, count, sizeof(struct perf_branch_entry));
    }
    out->used_size = reader_left(&body) - reader_left(&in);
    return !in.failed;
}

// The last of the record's words, before those of `later_fields`.
static uint64_t word_before(struct reader body, uint64_t later_fields)
{
    return uint_at(body, reader_left(&body) - size_of_fields(later_fields) - WORD, WORD);
}

// The fields that end it: those of a sample, as far as they tell who and when.
static uint64_t trailing_fields(struct perf_events *events, struct reader body)
{
    if (!events->items || !events->items->attr.sample_id_all)
        return 0;
    uint64_t fields = events->items->attr.sample_type, id = 0;
    if (fields & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID))
        id = word_before(body, fields & PERF_SAMPLE_IDENTIFIER ? 0 : fields & AFTER_ID);
    const struct perf_event *event = perf_event_of_id(events, id);
    return event ? event->attr.sample_type : 0;
}

uint64_t perf_record_task(struct perf_events *events, struct reader body)
{
    uint64_t fields = trailing_fields(events, body);
    return fields & PERF_SAMPLE_TID ? word_before(body, fields & (PERF_SAMPLE_TIME | AFTER_TIME))
                                    : 0;
}

uint64_t perf_record_time(struct perf_events *events, struct reader body)
{
    uint64_t fields = trailing_fields(events, body);
    return fields & PERF_SAMPLE_TIME ? word_before(body, fields & AFTER_TIME) : 0;
}
