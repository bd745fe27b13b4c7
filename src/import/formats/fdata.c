// BOLT's text profile. A line is a branch and its count, or under "no_lbr" a place and its samples:
//
//   1 main 451 1 draw 0 0 151     from, to, mispredictions, count
//   1 main 451 12
//
// Returns are there too, so only a branch to the very start of another function is a call.
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"

#include <string.h>

enum place_kind {
    PLACE_OTHER_MODULE,
    PLACE_SYMBOL,
    PLACE_LOCAL,
    PLACE_LAST = 5, // those up to here are of accesses to memory
};

struct place {
    uint64_t kind, offset;
    char *name;
};

struct record {
    struct place from, to; // a sample has no name for the second
    uint64_t count;
};

// A blank in a name has a backslash before it.
static char *take_name(char **rest)
{
    char *name = *rest, *from = name, *to = name;
    while (*from && !is_blank(*from)) {
        from += *from == '\\' && from[1];
        *to++ = *from++;
    }
    *rest = skip_blanks(from);
    *to = '\0';
    return name;
}

static bool take_place(char **rest, struct place *out)
{
    if (!parse_number(take_word(rest), 10, &out->kind) || out->kind > PLACE_LAST)
        return false;
    out->name = take_name(rest);
    return parse_number(take_word(rest), 16, &out->offset);
}

static bool parse_record(char *rest, bool is_sample, struct record *out)
{
    *out = (struct record){0};
    if (!take_place(&rest, &out->from) || (!is_sample && !take_place(&rest, &out->to)))
        return false;
    if (!is_sample && out->from.kind <= PLACE_LOCAL)
        take_word(&rest); // mispredictions
    return parse_number(take_word(&rest), 10, &out->count) && !*rest;
}

// A local is `name/1` or `name/file.c/1`.
static uint32_t function_at(struct import *import, struct place place)
{
    if (place.kind == PLACE_OTHER_MODULE || text_equal(place.name, "[unknown]"))
        return import_other_code(import, import_module(import, "[unknown]"), NULL);
    char *number = strrchr(place.name, '/'), *source = NULL;
    if (number) {
        *number = '\0';
        source = strchr(place.name, '/');
    }
    if (!source)
        return import_elf_function(import, import_module(import, NULL), place.name);
    *source = '\0';
    return import_static(import, import_module(import, NULL), source + 1, place.name);
}

static void add_record(struct import *import, const struct record *record)
{
    if (record->from.kind > PLACE_LOCAL || !record->count)
        return;
    uint32_t from = function_at(import, record->from);
    if (!record->to.name) {
        uint32_t frame = stack_sums_frame(&import->stacks, (struct frame){from, NO_FRAME});
        import_sample(
            import, (struct stack_sample){frame, .count = record->count, .weight = record->count});
        return;
    }
    bool enters = record->to.kind != PLACE_OTHER_MODULE && record->to.offset == 0;
    uint32_t to = enters ? function_at(import, record->to) : from;
    if (to != from)
        import_call(import, (struct call_count){from, to, (uint32_t)record->from.offset + 1,
                                                .count = record->count});
    else // a count of 0 says only that it ran
        import_call(import, (struct call_count){from, from});
}

static bool is_heading(const char *text)
{
    return text_equal(text, "boltedcollection") || text_starts_with(text, "no_lbr");
}

static bool is_branch_line(char *text)
{
    struct record record;
    return parse_record(text, false, &record);
}

static bool recognises(const struct head *head)
{
    return (head->lines && is_heading(head->lines->text)) || head_is_mostly(head, is_branch_line);
}

static struct error *read_records(struct import *import)
{
    for (bool has_samples = false; line_next(&import->lines);) {
        char *text = import->lines.line.text;
        struct record record;
        if (is_heading(text) || *text == '#')
            has_samples |= text_starts_with(text, "no_lbr");
        else if (parse_record(text, has_samples, &record))
            add_record(import, &record);
        else
            import_skip_line(import);
    }
    return NULL;
}

const struct importer importer_fdata = {"BOLT fdata", recognises, read_records};
