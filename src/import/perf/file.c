#include "import/perf/file.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"

#include <inttypes.h>
#include <zstd.h>

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    RECORD_HEADER_SIZE = 8,
    SECTION_SIZE = 16,
    FEATURE_COUNT = 256,
    MOST_EVENTS = 1 << 14,
    MOST_ATTR_BYTES = 1 << 12,
    MOST_ID_BYTES = 1 << 26,
    MOST_RECORD_BYTES = 1 << 26,
    BLOCK_SIZE = 1 << 17,
};

struct section {
    uint64_t offset, size;
};

struct perf_file {
    struct stream *stream;
    perf_record_visitor *visit;
    void *context;
    struct stream copy; // of a file that came through a pipe
    uint64_t end;       // of the last section that has been met
    ZSTD_DStream *unpacker;
    uint8_t *unpacked; // array: the start of a record that the next compressed one goes on with
};

static void perf_file_cleanup(struct perf_file *file)
{
    stream_cleanup(&file->copy);
    ZSTD_freeDStream(file->unpacker);
    arrfree(file->unpacked);
}

bool perf_file_recognises(struct reader start)
{
    return bytes_start_with(start, MAGIC) || bytes_start_with(start, SWAPPED_MAGIC);
}

// 0 if no record can start so. simpleperf's own records keep more of their size in `misc`.
static size_t record_size(struct reader header)
{
    uint64_t type = read_uint(&header, 4), misc = read_uint(&header, 2);
    uint64_t size = read_uint(&header, 2) | (type > RECORD_SIMPLEPERF_FIRST ? misc << 16 : 0);
    return size < RECORD_HEADER_SIZE || size > MOST_RECORD_BYTES ? 0 : size;
}

bool perf_record_next(struct reader *in, struct perf_record *out)
{
    size_t size = record_size(*in);
    if (!size || size > reader_left(in))
        return false;
    struct reader record = read_part(in, size);
    *out = (struct perf_record){(uint32_t)uint_at(record, 0, 4), (uint16_t)uint_at(record, 4, 2),
                                part_from(record, RECORD_HEADER_SIZE)};
    return true;
}

// All compressed records together are one zstd stream.
static bool unpack(struct perf_file *file, struct reader packed)
{
    file->unpacker = file->unpacker ?: ZSTD_createDStream();
    ZSTD_inBuffer in = {packed.at, reader_left(&packed)};
    for (bool has_more = true; has_more;) {
        size_t held = arrlenu(file->unpacked);
        arrsetcap(file->unpacked, held + BLOCK_SIZE);
        ZSTD_outBuffer out = {file->unpacked, held + BLOCK_SIZE, held};
        if (!file->unpacker || ZSTD_isError(ZSTD_decompressStream(file->unpacker, &out, &in)))
            return false;
        struct reader rest = reader_over(file->unpacked, out.pos);
        for (struct perf_record record; perf_record_next(&rest, &record);)
            file->visit(record, file->context);
        if (reader_left(&rest) >= RECORD_HEADER_SIZE && !record_size(rest))
            return false;
        if (rest.at != file->unpacked)
            memmove(file->unpacked, rest.at, reader_left(&rest));
        arrsetlen(file->unpacked, reader_left(&rest));
        has_more = in.pos < in.size || out.pos == out.size;
    }
    return !packed.failed;
}

static bool skip(struct stream *stream, uint64_t size)
{
    for (size_t taken = 1; size && taken; size -= taken) {
        struct reader bytes = stream_take(stream, MIN(size, BLOCK_SIZE));
        taken = reader_left(&bytes);
    }
    return !size;
}

// Returns how many bytes the next record took, or 0 if it is not whole.
static uint64_t read_record(struct perf_file *file, uint64_t room)
{
    size_t size = record_size(stream_peek(file->stream, RECORD_HEADER_SIZE));
    struct reader bytes = stream_take(file->stream, MIN(size, room));
    struct perf_record record;
    if (!perf_record_next(&bytes, &record))
        return 0;
    if (record.type == RECORD_COMPRESSED)
        return unpack(file, record.body) ? size : 0;
    if (record.type == RECORD_COMPRESSED_PADDED)
        return unpack(file, part_of(record.body, 8, uint_at(record.body, 0, 8))) ? size : 0;
    file->visit(record, file->context);
    // Older versions of simpleperf have the formats of tracepoints in the record, and not after it.
    bool is_before_formats = record.type == RECORD_TRACING_DATA && reader_left(&record.body) <= 8;
    uint64_t payload = record.type == RECORD_AUXTRACE ? uint_at(record.body, 0, 8)
                       : is_before_formats            ? uint_at(record.body, 0, 4)
                                                      : 0;
    return payload <= room - size && skip(file->stream, payload) ? size + payload : 0;
}

// Up to `end` or the end of the stream. False if a record is not whole; `at` is then its start.
static bool read_records(struct perf_file *file, uint64_t *at, uint64_t end)
{
    while (*at < end) {
        struct reader next = stream_peek(file->stream, 1);
        if (!reader_left(&next))
            break;
        uint64_t size = read_record(file, end - *at);
        if (!size)
            return false;
        *at += size;
    }
    return true;
}

static void warn_of_cut(const struct perf_file *file, uint64_t offset)
{
    warn_of(error_hint(error_new("%s is cut short or damaged at byte %" PRIu64
                                 "; using what it holds before that",
                                 file->stream->path, offset),
                       "copy or record it again"));
}

// Whether the stream goes on with another recording, as `cat` leaves it.
static bool warn_of_sequel(const struct perf_file *file, uint64_t offset)
{
    if (!perf_file_recognises(stream_peek(file->stream, PIPE_HEADER_SIZE)))
        return false;
    warn_of(error_hint(error_new("%s has another recording joined on at byte %" PRIu64
                                 "; using only the first",
                                 file->stream->path, offset),
                       "give huddle the files one by one, and it adds them up"));
    return true;
}

static struct section read_section(struct perf_file *file, struct reader *in)
{
    struct section section = {.offset = read_uint(in, 8)};
    section.size = read_uint(in, 8);
    file->end = MAX(file->end, section.offset + section.size);
    return section;
}

// Appends it to an array, or says that the file does not have all of it.
static bool fetch(struct perf_file *file, struct section section, uint8_t **out)
{
    struct stat info;
    if (fstat(file->stream->fd, &info) != 0 || section.size > (uint64_t)info.st_size ||
        !stream_seek(file->stream, section.offset))
        return false;
    struct reader bytes = stream_take(file->stream, section.size);
    write_bytes(out, bytes.at, reader_left(&bytes));
    return reader_left(&bytes) == section.size;
}

static void hand_over(struct perf_file *file, uint32_t type, const uint8_t *body)
{
    file->visit((struct perf_record){type, .body = reader_over(body, arrlenu(body))},
                file->context);
}

// Each entry is a perf_event_attr, and then the section of its ids.
static bool read_events(struct perf_file *file, struct section table, uint64_t entry_size)
{
    if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > MOST_ATTR_BYTES ||
        table.size < entry_size || table.size / entry_size > MOST_EVENTS)
        return false;
    uint64_t id_room = MOST_ID_BYTES;
    uint32_t attr_size = (uint32_t)entry_size - SECTION_SIZE;
    for (uint64_t i = 0; i < table.size / entry_size; i++) {
        AUTO_ARRAY uint8_t *body = NULL;
        if (!fetch(file, (struct section){table.offset + i * entry_size, entry_size}, &body))
            return false;
        struct reader tail = reader_over(body + attr_size, SECTION_SIZE);
        struct section ids = read_section(file, &tail);
        arrsetlen(body, attr_size);
        memcpy(body + offsetof(struct perf_event_attr, size), &attr_size, sizeof attr_size);
        if (__builtin_sub_overflow(id_room, ids.size, &id_room) || !fetch(file, ids, &body))
            return false;
        hand_over(file, RECORD_ATTR, body);
    }
    return true;
}

static bool is_of_use(unsigned feature)
{
    return feature == FEATURE_BUILD_IDS || feature == FEATURE_EVENT_NAMES ||
           feature == FEATURE_SIMPLEPERF_FILES || feature == FEATURE_SIMPLEPERF_FACTS ||
           feature == FEATURE_SIMPLEPERF_FILE_MESSAGES;
}

// The table has a section for each bit that is set.
static bool read_features(struct perf_file *file, const uint8_t *bits, uint64_t table)
{
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        if (!(bits[feature / 8] >> feature % 8 & 1))
            continue;
        struct section place = {table, SECTION_SIZE};
        table += SECTION_SIZE;
        AUTO_ARRAY uint8_t *entry = NULL;
        if (!fetch(file, place, &entry))
            return false;
        struct reader in = reader_over(entry, SECTION_SIZE);
        struct section section = read_section(file, &in);
        if (!is_of_use(feature))
            continue;
        AUTO_ARRAY uint8_t *body = NULL;
        write_uint(&body, feature, 8);
        if (!fetch(file, section, &body))
            return false;
        hand_over(file, RECORD_FEATURE, body);
    }
    return true;
}

// Build ids come last in a file, and no address can be named before they are known.
static struct error *make_seekable(struct perf_file *file)
{
    if (stream_seek(file->stream, 0))
        return NULL;
    const char *folder = path_temporary_folder();
    int fd;
    TRY(file_create_unnamed(folder, &fd), "cannot copy %s", file->stream->path);
    file->copy = (struct stream){file->stream->path, fd, .is_open = true};
    struct reader bytes;
    do {
        bytes = stream_take(file->stream, BLOCK_SIZE);
        if (!fd_write(fd, bytes.at, reader_left(&bytes)))
            return error_hint(error_errno("cannot copy %s to %s", file->stream->path, folder),
                              "name the file itself, instead of piping it in");
    } while (reader_left(&bytes));
    TRY(stream_fault(file->stream));
    file->stream = &file->copy;
    return NULL;
}

static struct error *damaged_header(const struct perf_file *file)
{
    return error_hint(
        error_new("%s is a perf.data whose header is cut short or damaged", file->stream->path),
        "copy or record it again");
}

static struct error *read_file(struct perf_file *file)
{
    TRY(make_seekable(file));
    AUTO_ARRAY uint8_t *header = NULL;
    if (!fetch(file, (struct section){0, FILE_HEADER_SIZE}, &header))
        return damaged_header(file);
    struct reader in = part_from(reader_over(header, FILE_HEADER_SIZE), PIPE_HEADER_SIZE);
    uint64_t entry_size = read_uint(&in, 8), end;
    struct section events = read_section(file, &in), data = read_section(file, &in);
    read_bytes(&in, SECTION_SIZE); // no longer in use
    if (__builtin_add_overflow(data.offset, data.size, &end) ||
        !read_events(file, events, entry_size))
        return damaged_header(file);
    bool has_features = data.size && read_features(file, in.at, end);
    if (!stream_seek(file->stream, data.offset))
        return damaged_header(file);

    uint64_t at = data.offset;
    read_records(file, &at, data.size ? end : UINT64_MAX);
    if (!data.size)
        warn_of(error_hint(error_new("%s is unfinished, and has no build ids; using its records "
                                     "up to byte %" PRIu64,
                                     file->stream->path, at),
                           "end perf record with Ctrl-C or SIGTERM, so that it can finish"));
    else if (at < end || !has_features)
        warn_of_cut(file, at);
    else if (stream_seek(file->stream, file->end))
        warn_of_sequel(file, file->end);
    return stream_fault(file->stream);
}

struct error *perf_file_read(struct stream *stream, perf_record_visitor *visit, void *context)
{
    CLEANUP(perf_file) struct perf_file file = {stream, visit, context};
    struct reader start = stream_peek(stream, PIPE_HEADER_SIZE);
    if (bytes_start_with(start, SWAPPED_MAGIC))
        return error_hint(error_new("%s is a perf.data from a big-endian machine", stream->path),
                          "give huddle its text instead: perf script --no-demangle -i FILE");
    if (uint_at(start, strlen(MAGIC), 8) != PIPE_HEADER_SIZE)
        return read_file(&file);
    uint64_t at = PIPE_HEADER_SIZE;
    stream_take(stream, at);
    if (!read_records(&file, &at, UINT64_MAX) && !warn_of_sequel(&file, at))
        warn_of_cut(&file, at);
    return stream_fault(stream);
}
