// The dump that -forder-file-instrumentation writes: 64-bit hashes in order of first call, then
// zeros. It comes raw, or as the text that hexdump, od, xxd or certutil made of it.
#include "base/terminal.h"
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"
#include "import/names/grouping.h"
#include "import/names/hashed_names.h"

#include <string.h>

enum {
    HASH_BYTES = 8,
    ROW_BYTES = 16,
    MOST_ENTRIES = 65536, // the runtime writes half of its buffer
    DUMP_BYTES = MOST_ENTRIES * HASH_BYTES,
    MOST_BYTES = 64 * DUMP_BYTES, // leaves room for runtimes with a larger one
    ALL_BASES = 1 << 8 | 1 << 10 | 1 << 16,
};

// Counts the hashes up to the first zero.
static size_t count_entries(struct reader dump, bool *has_end)
{
    size_t count = 0;
    while (read_uint(&dump, HASH_BYTES))
        count++;
    *has_end = !dump.failed;
    return count;
}

static struct error *name_entries(struct import *import, struct reader dump, size_t count)
{
    struct import_session *session = import->session;
    if (!session->mappings && !session->binaries)
        return error_hint(
            error_new("%s is an order-file dump, which has hashes and no names", import->path),
            "add --mapping with the compiler's mapping file, or --binary with the "
            "unstripped library");
    TRY(hashed_names_load(session));
    AUTO_ARRAY uint32_t *functions = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *name = hashed_names_find(session->hashed_names, read_uint(&dump, HASH_BYTES));
        if (name)
            arrput(functions, import_function(import, import_module(import, NULL), name));
    }
    import_run(import, functions, 1);

    size_t unknown = count - arrlenu(functions);
    if (!unknown)
        return NULL;
    AUTO_FREE char *sources =
        text_list(session->mappings ? session->mappings : session->binaries, 3);
    struct error *err =
        error_new("%s of the %s hashes in %s are not in %s", text_count(unknown).text,
                  text_count(count).text, import->path, sources);
    err =
        error_hint(err, session->mappings
                            ? "the mapping is from another build, or lacks files compiled at -O0: "
                              "use that of the build which wrote the dump"
                            : "they are of another build, or were inlined in this one; the "
                              "instrumented build or its --mapping names them all");
    if (!functions)
        return err;
    warn_of(err);
    return NULL;
}

static struct error *read_dump(struct import *import, struct reader dump)
{
    bool has_end;
    size_t count = count_entries(dump, &has_end);
    if (!count && has_end && !import->profile->runs)
        return error_hint(
            error_new("%s is an order-file dump in which no function ran", import->path),
            "its calls may be in another library's dump: keep _llvm_order_file_buffer* local in "
            "each (docs/platforms.md); or %s",
            hint_for_unoptimised_build);
    if (count == MOST_ENTRIES && !has_end)
        warn_of(error_hint(
            error_new("%s was cut at 65,536 entries, all that the runtime writes", import->path),
            "dump earlier, or use huddle's portable recorder, which has no limit"));
    else if (!has_end && import->lines.line.number)
        import_note_cut(import);
    else if (!has_end)
        warn_of(error_hint(error_new("%s is cut short after byte %zu; using what it holds before "
                                     "that",
                                     import->path, count * HASH_BYTES),
                           "copy it again, with `adb pull` or `adb exec-out`"));
    return count ? name_entries(import, dump, count) : NULL;
}

// Hashes look random, so the signs are the zeros after them, the size, and the user's options.
static bool recognises_raw(const struct head *head)
{
    size_t size = MIN(reader_left(&head->bytes), DUMP_BYTES);
    struct reader bytes = reader_over(head->bytes.at, size);
    if (head->is_text) // a few hashes, cut off from their zeros, can pass for that
        return head->session->mappings && !importer_name_list.recognises(head) && size <= 4096;
    bool has_end, has_only_zeros = true;
    size_t count = count_entries(bytes, &has_end);
    read_bytes(&bytes, count * HASH_BYTES);
    while (reader_left(&bytes))
        has_only_zeros &= !*read_bytes(&bytes, 1);
    if (has_end && (count || !has_only_zeros))
        return has_only_zeros;
    return reader_left(&head->bytes) == DUMP_BYTES || head->session->mappings ||
           head->session->binaries;
}

// Dumps that were joined end to end each start at a multiple of their size.
static struct error *read_raw(struct import *import)
{
    for (struct reader dump; dump = stream_peek(import->stream, MOST_BYTES), reader_left(&dump);) {
        TRY(read_dump(import, dump));
        bool has_end;
        stream_take(import->stream,
                    (count_entries(dump, &has_end) / MOST_ENTRIES + 1) * DUMP_BYTES);
    }
    return NULL;
}

struct row {
    const char *offset; // in hex, octal or decimal
    uint8_t bytes[ROW_BYTES];
    size_t size;
};

// A row has words of one width, each as a little-endian number; but xxd's, which has a colon after
// the offset, has its bytes in order.
static bool parse_row(char *rest, struct row *out)
{
    char *offset = take_word(&rest);
    bool is_in_order = text_ends_with(offset, ":");
    offset[strlen(offset) - is_in_order] = '\0';
    uint64_t value;
    if (strlen(offset) < 4 || !parse_number(offset, 16, &value))
        return false;
    *out = (struct row){offset};
    size_t digits = strcspn(rest, " \t"), width = digits / 2;
    if (digits % 2 || (width & (width - 1)) || width > HASH_BYTES)
        return false;
    for (char *word; out->size < ROW_BYTES && *(word = take_word(&rest)); out->size += width) {
        if (strlen(word) != digits || !parse_number(word, 16, &value))
            break;
        for (size_t i = 0; i < width; i++)
            out->bytes[out->size + (is_in_order ? width - 1 - i : i)] = (uint8_t)(value >> 8 * i);
    }
    return !digits || out->size;
}

// Offsets show a lost line, and after "*" how often the last row repeats. Bit n of `bases` says
// that base n fits all the offsets so far.
static bool place_row(const struct row *row, bool follows_star, uint32_t *bases, uint8_t **dump)
{
    size_t size = arrlenu(*dump);
    uint64_t start = 0;
    uint32_t fitting = 0;
    for (unsigned base = 16; base >= 8; base--) {
        uint64_t offset;
        if (!(*bases >> base & 1) || !parse_number(row->offset, base, &offset) ||
            offset > MOST_BYTES ||
            (follows_star ? offset < size || size < ROW_BYTES : offset != size))
            continue;
        fitting |= 1U << base;
        start = offset;
    }
    if (!fitting)
        return false;
    *bases = fitting;
    for (; size < start; size++) {
        uint8_t repeated = (*dump)[size - ROW_BYTES];
        arrput(*dump, repeated);
    }
    write_bytes(dump, row->bytes, row->size);
    return true;
}

static bool is_first_row(const struct row *row)
{
    return !row->offset[strspn(row->offset, "0")];
}

static bool recognises_text(const struct head *head)
{
    EACH (line, head->lines) {
        AUTO_FREE char *text = must_strdup(line->text);
        struct row row;
        if (parse_row(text, &row))
            return is_first_row(&row) && (row.size >= HASH_BYTES || line->is_unfinished);
    }
    return false;
}

static struct error *read_text(struct import *import)
{
    AUTO_ARRAY uint8_t *dump = NULL;
    uint32_t bases = ALL_BASES;
    for (bool follows_star = false; line_next(&import->lines);) {
        char *text = import->lines.line.text;
        if (*text == '*' || *text == '#') {
            follows_star |= *text == '*';
            continue;
        }
        struct row row;
        bool is_row = parse_row(text, &row);
        if (dump && is_row && row.size && is_first_row(&row)) { // another dump was joined on
            TRY(read_dump(import, reader_over(dump, arrlenu(dump))));
            arrfree(dump);
            bases = ALL_BASES;
            follows_star = false;
        }
        if (is_row && place_row(&row, follows_star, &bases, &dump)) {
            follows_star = false;
        } else if (dump) { // what comes before the first row is a title
            import_note_cut(import);
            break;
        }
    }
    return read_dump(import, reader_over(dump, arrlenu(dump)));
}

const struct importer importer_ndk_raw = {DUMP_MODE, recognises_raw, read_raw};
const struct importer importer_ndk_text = {DUMP_MODE, recognises_text, read_text};
