#include "import/importer.h"

#include "base/text.h"
#include "capture/capture.h"
#include "capture/container.h"
#include "capture/title.h"
#include "import/names/binding.h"
#include "import/names/grouping.h"
#include "import/names/hashed_names.h"
#include "import/refusals.h"

enum {
    HEAD_BYTES = 1 << 20, // perf's comments alone can take much of that
    HEAD_LINES = 64,
};

#define IMPORTER_ADDRESS(name) &importer_##name,
static const struct importer *const importers[] = {EACH_IMPORTER(IMPORTER_ADDRESS)};

static struct error *read_head_lines(const char *path, struct head *head, struct lines *out)
{
    CLEANUP(stream) struct stream copy = stream_of_bytes(path, head->bytes);
    struct line_cursor cursor = {&copy};
    while (arrlen(out->items) < HEAD_LINES && line_next(&cursor))
        if (*cursor.line.text != '#')
            lines_add(out, cursor.line);
    head->lines = out->items;
    head->is_text = cursor.state == LINES_FINE;
    return cursor.state == LINES_TOO_LONG ? line_cursor_fault(&cursor) : NULL;
}

// One deep stack can be longer than that, and has its count at the end.
static struct reader peek_head(struct stream *stream)
{
    for (size_t size = HEAD_BYTES;; size *= 2) {
        struct reader bytes = stream_peek(stream, size);
        if (reader_left(&bytes) < size || size > LINE_MOST_BYTES || memchr(bytes.at, '\n', size) ||
            memchr(bytes.at, '\r', size) || memmem(bytes.at, size, "\0", 2))
            return bytes;
    }
}

static struct error *find_importer(struct stream *stream, const struct import_session *session,
                                   const struct importer **out)
{
    struct head head = {peek_head(stream), .session = session};
    TRY(stream_fault(stream));
    CLEANUP(lines) struct lines lines = {0};
    TRY(read_head_lines(stream->path, &head, &lines));
    TRY(refuse_known_formats(stream->path, &head));
    for (size_t i = 0; i < COUNT_OF(importers); i++) {
        if (importers[i]->recognises(&head)) {
            *out = importers[i];
            return NULL;
        }
    }
    return refuse_unknown_format(stream->path, &head);
}

static struct error *read_any_format(const char *path, struct import_session *session,
                                     struct profile *out)
{
    CLEANUP(stream) struct stream stream = {0};
    TRY(stream_open(path, &stream));
    struct reader start = stream_peek(&stream, sizeof(uint64_t));
    if (!reader_left(&start) && (session->mappings || text_ends_with(path, ".order")))
        return error_hint(error_new("the dump %s is empty", path), "%s",
                          hint_for_unoptimised_build);
    if (!reader_left(&start) || container_recognises(start))
        return capture_read_stream(&stream, out);

    const struct importer *importer = NULL;
    TRY(find_importer(&stream, session, &importer));
    out->mode = importer->name;
    session->has_imported = true;
    return import_read(&stream, session, importer->read, out);
}

struct error *profile_read(const char *path, struct import_session *session, struct profile *out)
{
    TRY(read_any_format(path, session, out));
    title_settle(out, session->keeps_arguments);
    TRY(bind_names(session, path, out));
    label_unnamed_module(session, path, out);
    return NULL;
}

void import_session_cleanup(struct import_session *session)
{
    hashed_names_free(session->hashed_names);
    name_groups_cleanup(&session->groups);
    known_binaries_cleanup(&session->known_binaries);
}
