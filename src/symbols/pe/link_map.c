#include "symbols/pe/link_map.h"

#include "base/array.h"
#include "base/files/lines.h"
#include "base/text.h"
#include "symbols/pe/coff.h"

#include <string.h>

enum {
    HEAD_BYTES = 2048,
    MOST_SEGMENTS = 96, // as Windows allows sections
    MOST_WORDS = 6,
};

static const char time_stamp_heading[] = "Timestamp is ";

struct segment {
    uint64_t address, size; // the address is known from its symbols only
    bool is_code, is_text;
};

struct map_reader {
    struct label_set *labels;
    struct link_map_facts facts;
    uint64_t base;
    struct segment segments[MOST_SEGMENTS];
    enum {
        IN_SECTIONS,
        IN_PUBLICS,
        IN_STATICS,
        PAST_SYMBOLS,
    } part;
    int64_t underscore_lead; // of public C names with x86's decoration over those without
};

// Reads "0001:00000040". NULL if it is anything else.
static struct segment *segment_of(struct map_reader *map, const char *word, uint64_t *offset)
{
    char *end;
    uint64_t number = strtoull(word, &end, 16);
    if (end == word || *end != ':' || number >= MOST_SEGMENTS)
        return NULL;
    *offset = (uint32_t)strtoull(end + 1, NULL, 16);
    return &map->segments[number];
}

// The words are: place, name, address, perhaps flags, and object.
static void add_symbol(struct map_reader *map, struct segment *segment, uint64_t offset,
                       char **words, size_t count)
{
    const char *name = words[1];
    uint64_t start = strtoull(words[2], NULL, 16) - map->base;
    if (!segment->is_code || start < offset || start > UINT32_MAX)
        return;
    segment->address = start - offset;
    if (text_starts_with(name, "@ILT+"))
        map->facts.sign_of_incremental = "it lists @ILT entries";
    if (map->part == IN_PUBLICS && *name != '?' && !text_starts_with(name, "_Z"))
        map->underscore_lead += strpbrk(name, "_@") == name || strchr(name, '@') ? 1 : -4;
    struct label label = {start, .name = arena_strdup(map->labels->arena, name)};
    if (map->part == IN_STATICS) {
        const char *object = words[count - 1], *colon = strrchr(object, ':');
        label.source = arena_strdup(map->labels->arena, colon ? colon + 1 : object);
        label.rank = LABEL_LOCAL;
    }
    arrput(map->labels->items, label);
}

static void read_row(struct map_reader *map, char *line)
{
    char *words[MOST_WORDS], *rest;
    size_t count = 0;
    for (char *word = strtok_r(line, " \t", &rest); word && count < MOST_WORDS;
         word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    uint64_t offset;
    struct segment *segment = count >= 4 ? segment_of(map, words[0], &offset) : NULL;
    if (segment && map->part == IN_SECTIONS && text_equal(words[2], ".textbss"))
        map->facts.sign_of_incremental = "it has a .textbss section"; // room for code to grow
    if (segment && map->part == IN_SECTIONS && text_equal(words[3], "CODE")) {
        segment->size = MAX(segment->size, offset + (uint32_t)strtoull(words[1], NULL, 16));
        segment->is_code = true;
        segment->is_text |= text_starts_with(words[2], ".text");
    } else if (segment && (map->part == IN_PUBLICS || map->part == IN_STATICS)) {
        add_symbol(map, segment, offset, words, count);
    }
}

static void read_line(struct map_reader *map, char *line)
{
    const char *rest;
    if ((rest = text_after(line, time_stamp_heading))) {
        map->facts.time_stamp = (uint32_t)strtoull(rest, NULL, 16);
        map->facts.is_reproducible = strstr(rest, "Repro");
    } else if ((rest = text_after(line, "Preferred load address is "))) {
        map->base = strtoull(rest, NULL, 16);
    } else if ((rest = text_after(line, "entry point at "))) {
        uint64_t offset;
        const struct segment *segment = segment_of(map, rest, &offset);
        map->facts.entry = segment && segment->address ? segment->address + offset : 0;
    } else if (strstr(line, "Publics by Value")) {
        map->part = IN_PUBLICS;
    } else if (text_equal(line, "Static symbols")) {
        map->part = IN_STATICS;
    } else if (text_equal(line, "Exports")) {
        map->part = PAST_SYMBOLS;
    } else {
        read_row(map, line);
    }
}

struct error *link_map_read(const struct image *image, struct label_set *labels,
                            struct link_map_facts *out)
{
    CLEANUP(stream) struct stream stream = {0};
    TRY(stream_open(image->path, &stream));
    struct map_reader map = {labels};
    struct line_cursor cursor = {&stream};
    while (line_next(&cursor) && !cursor.line.is_unfinished)
        read_line(&map, cursor.line.text);
    TRY(line_cursor_fault(&cursor));
    // A function that is missing would be taken for more of the one before it.
    bool is_among_symbols = map.part == IN_STATICS || (map.part == IN_PUBLICS && !map.facts.entry);
    if (map.part == IN_SECTIONS || (is_among_symbols && cursor.line.is_unfinished))
        return image_damaged(image);
    for (const struct segment *at = map.segments; at < map.segments + MOST_SEGMENTS; at++)
        if (at->address)
            arrput(labels->sections,
                   ((struct code_section){at->address, at->address + at->size, at->is_text}));
    // No line names the machine.
    map.facts.is_x86 = map.base <= UINT32_MAX && map.underscore_lead > 0;
    *out = map.facts;
    return NULL;
}

static bool is_link_map(struct reader bytes)
{
    CLEANUP(stream)
    struct stream head =
        stream_of_bytes("", part_of(bytes, 0, MIN(reader_left(&bytes), HEAD_BYTES)));
    struct line_cursor cursor = {&head};
    bool has_module_name = line_next(&cursor);
    return has_module_name && line_next(&cursor) &&
           text_starts_with(cursor.line.text, time_stamp_heading);
}

static struct build_id build_id(const struct image *image, const char *slice)
{
    (void)image, (void)slice;
    return (struct build_id){0};
}

static struct error *load(const struct image *image, const struct load_request *request,
                          struct binary *binary)
{
    (void)request;
    CLEANUP(label_set) struct label_set labels = {&binary->arena};
    struct link_map_facts facts = {0};
    TRY(link_map_read(image, &labels, &facts));
    if (facts.sign_of_incremental)
        return coff_incremental_error(image->path, facts.sign_of_incremental);
    coff_labels_to_functions(&labels, facts.is_x86, binary);
    return NULL;
}

const struct image_format image_link_map = {is_link_map, build_id, load};
