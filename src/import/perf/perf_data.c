// The perf.data of `perf record`, and of simpleperf.
//
// Records that describe the recording take effect at once. The kernel's wait in a queue for their
// time, and are then replayed.
#include "base/terminal.h"
#include "base/text.h"
#include "import/importer.h"
#include "import/perf/file.h"
#include "import/perf/replay.h"
#include "import/perf/simpleperf.h"

enum {
    MISC_HAS_ID_SIZE = 1 << 15,
    BUILD_ID_BYTES = 20,
    UPDATE_OF_NAME = 2,
};

struct recording {
    struct perf_replay replay;
    struct perf_queue queue;
    uint64_t lost_records, lost_samples; // newer versions of perf report a loss in both ways
    uint64_t sample_count, damaged_samples;
    bool has_hardware_trace;
};

static void recording_cleanup(struct recording *recording)
{
    perf_queue_cleanup(&recording->queue);
    perf_replay_cleanup(&recording->replay);
}

// Without a size, the shorter kinds of id that linkers write are padded with zeros.
static size_t unpadded_size(const uint8_t *id)
{
    size_t size = BUILD_ID_BYTES;
    while (size && !id[size - 1])
        size--;
    return size > 16 ? BUILD_ID_BYTES : roundup(size, 8);
}

static void add_build_id(struct perf_modules *modules, struct perf_record record)
{
    read_uint(&record.body, 4); // the machine
    const uint8_t *bytes = read_bytes(&record.body, BUILD_ID_BYTES + 4);
    const char *path = read_string(&record.body);
    if (record.body.failed)
        return;
    size_t size = record.misc & MISC_HAS_ID_SIZE ? MIN(bytes[BUILD_ID_BYTES], BUILD_ID_BYTES)
                                                 : unpadded_size(bytes);
    struct build_id id = build_id_of_note(bytes, size);
    if (size)
        perf_module_at(modules, path, &id);
}

static void name_events(struct perf_events *events, struct reader in)
{
    uint64_t count = read_uint(&in, 4), attr_size = read_uint(&in, 4);
    for (size_t i = 0; i < MIN(count, arrlenu(events->items)); i++) {
        read_bytes(&in, attr_size);
        uint64_t id_count = read_uint(&in, 4), name_size = read_uint(&in, 4);
        struct reader name = read_part(&in, name_size);
        perf_event_rename(&events->items[i], read_string(&name));
        read_bytes(&in, 8 * id_count);
    }
}

static void add_feature(struct perf_replay *replay, struct reader in)
{
    uint64_t feature = read_uint(&in, 8);
    if (feature == FEATURE_BUILD_IDS)
        for (struct perf_record record; perf_record_next(&in, &record);)
            add_build_id(&replay->modules, record);
    else if (feature == FEATURE_EVENT_NAMES)
        name_events(&replay->events, in);
    else if (feature == FEATURE_SIMPLEPERF_FACTS)
        simpleperf_read_facts(replay, in);
    else if (feature == FEATURE_SIMPLEPERF_FILES || feature == FEATURE_SIMPLEPERF_FILE_MESSAGES)
        simpleperf_read_files(&replay->modules, in, feature == FEATURE_SIMPLEPERF_FILE_MESSAGES);
}

static void update_event(struct perf_events *events, struct reader in)
{
    uint64_t what = read_uint(&in, 8), id = read_uint(&in, 8);
    if (what == UPDATE_OF_NAME)
        perf_event_rename(perf_event_of_id(events, id), read_string(&in));
}

static void add_event_ids(struct perf_events *events, struct reader in)
{
    for (uint64_t count = read_uint(&in, 8); count && reader_left(&in) >= 16; count--) {
        uint64_t index = read_uint(&in, 8);
        perf_events_add_id(events, index, read_uint(&in, 8));
    }
}

static void queue_sample(struct recording *recording, struct perf_record record)
{
    struct perf_sample sample;
    if (!perf_sample_parse(&recording->replay.events, record.body, &sample)) {
        recording->damaged_samples++;
        return;
    }
    recording->sample_count++;
    record.body = part_of(record.body, 0, sample.used_size);
    perf_queue_add(&recording->queue, record, sample.time_ns);
}

static void take_record(struct perf_record record, void *context)
{
    struct recording *recording = context;
    struct perf_replay *replay = &recording->replay;
    switch (record.type) {
    case PERF_RECORD_SAMPLE:
        queue_sample(recording, record);
        break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
    case PERF_RECORD_FORK:
    case PERF_RECORD_COMM:
    case RECORD_CALLCHAIN_DEFERRED:
        perf_queue_add(&recording->queue, record, perf_record_time(&replay->events, record.body));
        break;
    case RECORD_FINISHED_ROUND:
        perf_queue_end_round(&recording->queue);
        break;
    case PERF_RECORD_LOST:
        count_add(&recording->lost_records, uint_at(record.body, 8, 8));
        break;
    case PERF_RECORD_LOST_SAMPLES:
        count_add(&recording->lost_samples, uint_at(record.body, 0, 8));
        break;
    case RECORD_ATTR:
        perf_events_add(&replay->events, record.body);
        break;
    case RECORD_EVENT_UPDATE:
        update_event(&replay->events, record.body);
        break;
    case RECORD_SIMPLEPERF_EVENT_IDS:
        add_event_ids(&replay->events, record.body);
        break;
    case RECORD_BUILD_ID:
        add_build_id(&replay->modules, record);
        break;
    case RECORD_FEATURE:
        add_feature(replay, record.body);
        break;
    case RECORD_AUXTRACE:
        recording->has_hardware_trace = true;
        break;
    default:
        break;
    }
}

static void warn_of_gaps(const struct recording *recording, const char *path)
{
    uint64_t lost = MAX(recording->lost_records, recording->lost_samples);
    if (lost)
        warn_of(error_hint(error_new("%s lacks %s record%s that perf lost", path,
                                     text_count(lost).text, plural(lost)),
                           "record at a lower rate (-F), or with larger buffers (-m)"));
    if (recording->damaged_samples)
        warn("%s: %s sample%s could not be read", path, text_count(recording->damaged_samples).text,
             plural(recording->damaged_samples));
    if (recording->replay.lacks_callers)
        warn_of(error_hint(
            error_new("%s was recorded with --call-graph dwarf; using only the "
                      "innermost frame of each sample",
                      path),
            "for whole stacks, give huddle the text of: perf script --no-demangle --no-inline"));
    if (recording->has_hardware_trace)
        warn_of(error_hint(error_new("%s has a hardware trace, which huddle does not decode", path),
                           "turn it into samples: perf inject --itrace=i100usle --strip"));
}

static bool recognises(const struct head *head)
{
    return perf_file_recognises(head->bytes);
}

static struct error *read_recording(struct import *import)
{
    CLEANUP(recording)
    struct recording recording = {.replay = {.modules.import = import, .deferred = {import}}};
    recording.queue = (struct perf_queue){perf_replay_record, &recording.replay};
    TRY(perf_file_read(import->stream, take_record, &recording));
    perf_queue_drain(&recording.queue);
    perf_deferred_finish(&recording.replay.deferred);
    warn_of_gaps(&recording, import->path);
    if (!recording.sample_count)
        return error_hint(error_new("%s has no samples", import->path),
                          "record for longer or at a higher rate (-F), and without --threads");
    return NULL;
}

const struct importer importer_perf_data = {"perf.data", recognises, read_recording};
