// The journal is a list of records, each with its size and checksum, since the last can be torn.
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"
#include "stash/state.h"

#include <xxhash.h>

enum {
    JOURNAL_LIMIT = 1 << 30,
};

enum record_type {
    RECORD_PROJECT,
    RECORD_ENTRY,
    RECORD_BUILD,
};

static struct error *append(struct stash *stash, const uint8_t *record)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    write_uint(&bytes, arrlenu(record), 4);
    write_uint(&bytes, XXH3_64bits(record, arrlenu(record)), 8);
    write_bytes(&bytes, record, arrlenu(record));
    off_t length = lseek(stash->journal, 0, SEEK_END);
    if (fd_write(stash->journal, bytes, arrlenu(bytes)))
        return NULL;
    struct error *err = error_errno("cannot write a journal in %s", stash->folder);
    (void)!ftruncate(stash->journal, length);
    return error_hint(err, "free some disk space, or set XDG_STATE_HOME to another folder");
}

struct error *journal_sync(const struct stash *stash)
{
    return fdatasync(stash->journal) == 0
               ? NULL
               : error_hint(error_errno("cannot write a journal in %s", stash->folder),
                            "free some disk space, or set XDG_STATE_HOME to another folder");
}

struct error *journal_add_project(struct stash *stash)
{
    AUTO_ARRAY uint8_t *record = NULL;
    write_varint(&record, RECORD_PROJECT);
    write_string(&record, stash->project);
    return append(stash, record);
}

struct error *journal_add_build(struct stash *stash)
{
    AUTO_ARRAY uint8_t *record = NULL;
    write_varint(&record, RECORD_BUILD);
    write_string(&record, stash->build.folder);
    write_string(&record, stash->build.spared);
    write_varint(&record, (uint64_t)stash->build.began_ns);
    return append(stash, record);
}

static void read_build(struct reader *in, struct stash_build *out)
{
    free(out->folder);
    free(out->spared);
    out->folder = must_strdup(read_string(in));
    out->spared = must_strdup(read_string(in));
    out->began_ns = (int64_t)read_varint(in);
}

static void write_state(uint8_t **out, const struct file_state *state)
{
    write_varint(out, state->device);
    write_varint(out, state->inode);
    write_varint(out, state->size);
    write_varint(out, state->modified_ns);
}

static void read_state(struct reader *in, struct file_state *out)
{
    out->device = read_varint(in);
    out->inode = read_varint(in);
    out->size = read_varint(in);
    out->modified_ns = read_varint(in);
}

struct error *journal_add_entry(struct stash *stash, const struct stash_entry *entry)
{
    AUTO_ARRAY uint8_t *record = NULL;
    write_varint(&record, RECORD_ENTRY);
    write_string(&record, entry->path);
    write_varint(&record, entry->kind);
    write_varint(&record, entry->number);
    write_varint(&record, entry->original != NULL);
    write_string(&record, entry->kept ? entry->kept : "");
    write_state(&record, &entry->first);
    write_state(&record, &entry->built);
    write_varint(&record, entry->has_other_names);
    attributes_write(&record, &entry->attributes);
    return append(stash, record);
}

static void read_entry(struct reader *in, struct stash *stash)
{
    struct stash_entry entry = {must_strdup(read_string(in))};
    entry.kind = (enum entry_kind)read_varint(in);
    entry.number = read_varint(in);
    if (read_varint(in))
        entry.original = text_format("%s/%ju", stash->folder, (uintmax_t)entry.number);
    const char *kept = read_string(in);
    entry.kept = *kept ? must_strdup(kept) : NULL;
    read_state(in, &entry.first);
    read_state(in, &entry.built);
    entry.has_other_names = read_varint(in);
    entry.attributes = attributes_read(in);
    stash_put(stash, &entry);
}

bool journal_load(struct stash *stash, const char *name)
{
    AUTO_FREE char *path = path_join(stash->folder, name);
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!succeeded(file_read(path, JOURNAL_LIMIT, &bytes)))
        return false;
    for (struct reader records = reader_over(bytes, arrlenu(bytes));;) {
        size_t size = read_uint(&records, 4);
        uint64_t checksum = read_uint(&records, 8);
        const uint8_t *record = read_bytes(&records, size);
        if (records.failed || XXH3_64bits(record, size) != checksum)
            return true;
        struct reader in = reader_over(record, size);
        uint64_t type = read_varint(&in);
        if (type == RECORD_ENTRY)
            read_entry(&in, stash);
        else if (type == RECORD_BUILD)
            read_build(&in, &stash->build);
        else if (!stash->project)
            stash->project = must_strdup(read_string(&in));
    }
}
