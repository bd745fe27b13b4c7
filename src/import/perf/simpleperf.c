#include "import/perf/simpleperf.h"

#include "base/text.h"

enum {
    KIND_ELF = 2 // the others are the kernel, its modules and Java's code
};

struct symbol {
    uint64_t start, size;
    struct reader name;
};

struct saved_file {
    struct reader path;
    uint64_t kind;
    struct code_segment code;
    struct symbol *symbols; // array
};

static void saved_file_cleanup(struct saved_file *file)
{
    arrfree(file->symbols);
}

static struct reader read_text(struct reader *in)
{
    const char *text = read_string(in);
    return reader_over(text, strlen(text));
}

static bool parse_struct(struct reader in, struct saved_file *out)
{
    out->path = read_text(&in);
    out->kind = read_uint(&in, 4);
    out->code.address = read_uint(&in, 8);
    for (uint64_t count = read_uint(&in, 4); count && !in.failed; count--) {
        struct symbol symbol = {read_uint(&in, 8)};
        symbol.size = read_uint(&in, 4);
        symbol.name = read_text(&in);
        arrput(out->symbols, symbol);
    }
    out->code.offset = read_uint(&in, 8);
    return !in.failed;
}

struct field {
    uint64_t number, value;
    struct reader bytes;
};

// These messages have only numbers of varying length, strings and other messages.
static bool next_field(struct reader *in, struct field *out)
{
    if (!reader_left(in))
        return false;
    uint64_t tag = read_varint(in), wire_type = tag & 7;
    *out = (struct field){tag >> 3, read_varint(in)};
    if (wire_type == 2)
        out->bytes = read_part(in, out->value);
    in->failed |= wire_type != 0 && wire_type != 2;
    return !in->failed;
}

static struct field field_of(struct reader message, uint64_t number)
{
    for (struct field field; next_field(&message, &field);)
        if (field.number == number)
            return field;
    return (struct field){0};
}

static bool parse_message(struct reader in, struct saved_file *out)
{
    enum {
        PATH = 1,
        KIND = 2,
        CODE_ADDRESS = 3,
        SYMBOL = 4,
        ELF_FILE = 6
    };
    enum {
        SYMBOL_START = 1,
        SYMBOL_SIZE = 2,
        SYMBOL_NAME = 3,
        ELF_CODE_OFFSET = 1
    };
    out->path = field_of(in, PATH).bytes;
    out->kind = field_of(in, KIND).value;
    out->code.address = field_of(in, CODE_ADDRESS).value;
    out->code.offset = field_of(field_of(in, ELF_FILE).bytes, ELF_CODE_OFFSET).value;
    for (struct field field; next_field(&in, &field);) {
        if (field.number != SYMBOL)
            continue;
        struct symbol symbol = {field_of(field.bytes, SYMBOL_START).value,
                                field_of(field.bytes, SYMBOL_SIZE).value,
                                field_of(field.bytes, SYMBOL_NAME).bytes};
        arrput(out->symbols, symbol);
    }
    return !in.failed;
}

static int by_start(const void *left, const void *right)
{
    const struct function *a = left, *b = right;
    return COMPARE(a->start, b->start);
}

static void embed(struct perf_modules *modules, const struct saved_file *file)
{
    AUTO_FREE char *path = must_strndup((const char *)file->path.at, reader_left(&file->path));
    struct perf_module *module = perf_module_at(modules, path, NULL);
    struct binary *table = &module->embedded;
    if (module->is_open || table->functions)
        return;
    module->embedded_segment = file->code;
    EACH (symbol, file->symbols) {
        if (!reader_left(&symbol->name))
            continue;
        const char **name = arena_alloc(&table->arena, sizeof *name);
        *name =
            arena_strndup(&table->arena, (const char *)symbol->name.at, reader_left(&symbol->name));
        arrput(table->functions, ((struct function){symbol->start, symbol->size, name, 1}));
    }
    SORT(table->functions, by_start);
}

void simpleperf_read_files(struct perf_modules *modules, struct reader section, bool has_messages)
{
    while (reader_left(&section) && !section.failed) {
        struct reader entry = read_part(&section, read_uint(&section, 4));
        CLEANUP(saved_file) struct saved_file file = {.code.size = INT64_MAX};
        if ((has_messages ? parse_message(entry, &file) : parse_struct(entry, &file)) &&
            file.kind == KIND_ELF && reader_left(&file.path))
            embed(modules, &file);
    }
}

// A line for each: "sched:sched_switch,2,45" has its name, type and configuration.
static void name_events(struct perf_events *events, const char *list)
{
    AUTO_FREE char *copy = must_strdup(list);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, ","), *type = strsep(&line, ",");
        EACH (event, events->items)
            if (line && event->attr.type == strtoull(type, NULL, 10) &&
                event->attr.config == strtoull(line, NULL, 10))
                perf_event_rename(event, name);
    }
}

void simpleperf_read_facts(struct perf_replay *replay, struct reader section)
{
    while (reader_left(&section) && !section.failed) {
        const char *key = read_string(&section), *value = read_string(&section);
        if (text_equal(key, "event_type_info"))
            name_events(&replay->events, value);
        replay->traces_off_cpu |= text_equal(key, "trace_offcpu") && text_equal(value, "true");
    }
}
