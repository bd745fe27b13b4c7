#include "track/describe.h"

#include <inttypes.h>

enum {
    MOST_ELEMENTS = 8,            // of an array on one line
    MOST_FIELDS_ON_LINE = 6,      // of a struct that is one property
    LARGEST_PLAIN_WORD = 1 << 23, // as floats, smaller ones would be denormal
};

void describe_words(const void *bytes, size_t size, char **text)
{
    for (size_t at = 0; at + 4 <= size; at += 4) {
        union {
            int32_t integer;
            float real;
        } word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        text_add(text, "%s", at ? " " : "");
        if (word.integer > -LARGEST_PLAIN_WORD && word.integer < LARGEST_PLAIN_WORD) {
            text_add(text, "%" PRId32, word.integer);
            continue;
        }
        size_t start = arrlenu(*text);
        text_add_float(text, word.real);
        text_add(text, "%s", strpbrk(*text + start, ".en") ? "" : ".0");
    }
}

static void describe_flags(const struct type *type, uint64_t bits, char **text)
{
    const char *whole = constant_name(type, bits);
    if (*whole != '?' || !bits) {
        text_add(text, "%s", *whole != '?' ? whole : "0");
        return;
    }
    for (const char *between = ""; bits; bits &= bits - 1, between = "|") {
        const char *name = constant_name(type, bits & -bits);
        if (*name == '?')
            text_add(text, "%s%#" PRIx64, between, bits & -bits);
        else
            text_add(text, "%s%s", between, name);
    }
}

// "pViewports" is "viewports".
static void add_field_name(const struct field *field, char **text)
{
    const char *name = field->name;
    if (name[0] == 'p' && name[1] >= 'A' && name[1] <= 'Z')
        text_add(text, "%c%s", lower_case(name[1]), name + 2);
    else
        text_add(text, "%s", name);
}

static bool is_shown(const struct type *owner, const struct field *field, const void *value)
{
    if (field->type->kind == KIND_UNKNOWN || field->type->kind == KIND_CHAIN ||
        field->type == &type_VkStructureType || !field_values(field, value).count)
        return false;
    if (strcmp(field->name, "flags") == 0)
        return value_bits(field->type, field_values(field, value).first);
    bool counts_next = field[1].length && field[1].type->kind != KIND_BYTE;
    return owner->is_flat || !counts_next || !strstr(field->name, "Count");
}

static void describe_field(struct device *device, const struct field *field, const void *owner,
                           char **text)
{
    struct values values = field_values(field, owner);
    const struct type *type = field->type;
    if (type->kind == KIND_BYTE) {
        text_add(text, "%zu bytes", values.count);
        return;
    }
    bool is_list = field->length || field->array_size, is_struct = type->kind == KIND_STRUCT;
    text_add(text, "%s", is_list ? "[" : "");
    for (size_t i = 0; i < MIN(values.count, MOST_ELEMENTS); i++) {
        text_add(text, "%s%s", i ? ", " : "", is_struct ? "{" : "");
        describe(device, type, values.first + i * values.stride, text);
        text_add(text, "%s", is_struct ? "}" : "");
    }
    if (values.count > MOST_ELEMENTS)
        text_add(text, " and %zu more", values.count - MOST_ELEMENTS);
    text_add(text, "%s", is_list ? "]" : "");
}

static void describe_struct(struct device *device, const struct type *type, const void *value,
                            char **text)
{
    const char *between = "";
    text_add(text, "%s", between);
    for (const struct field *field = type->fields; field->name; field++) {
        if (!is_shown(type, field, value))
            continue;
        text_add(text, "%s", between);
        add_field_name(field, text);
        text_add(text, " ");
        describe_field(device, field, value, text);
        between = ", ";
    }
}

void describe(struct device *device, const struct type *type, const void *value, char **text)
{
    uint64_t bits = value_bits(type, value);
    if (type->kind == KIND_STRUCT)
        describe_struct(device, type, value, text);
    else if (type->kind == KIND_FLOAT)
        text_add_float(text, *(const float *)value);
    else if (type->kind == KIND_BOOL)
        text_add(text, "%s", bits ? "true" : "false");
    else if (type->kind == KIND_ENUM && *constant_name(type, bits) != '?')
        text_add(text, "%s", constant_name(type, bits));
    else if (type->kind == KIND_FLAGS)
        describe_flags(type, bits, text);
    else if (type->kind == KIND_HANDLE)
        object_describe(device, type->object_type, bits, text);
    else if (type->kind == KIND_WORDS)
        describe_words(value, type->size, text);
    else if (type->kind == KIND_TEXT)
        text_add(text, "\"%s\"", *(const char *const *)value);
    else if (type->kind == KIND_SIGNED || bits == UINT64_MAX)
        text_add(text, "%" PRId64, (int64_t)bits);
    else
        text_add(text, "%" PRIu64, bits);
}

static bool is_large_struct(const struct type *type)
{
    size_t count = 0;
    while (type->fields && type->fields[count].name)
        count++;
    return count > MOST_FIELDS_ON_LINE;
}

void describe_properties(struct device *device, struct arena *arena, const char *prefix,
                         const struct type *type, const void *value, uint32_t first,
                         struct property **out)
{
    for (const struct field *field = type->fields; field->name; field++) {
        struct values values = field_values(field, value);
        if (field->type->kind == KIND_CHAIN) {
            const VkBaseInStructure *next = *(const void *const *)values.first;
            if (next)
                describe_properties(device, arena, prefix, type_of_structure(next->sType), next, 0,
                                    out);
        }
        for (size_t i = 0; i < values.count && is_shown(type, field, value); i++) {
            AUTO_ARRAY char *key = NULL;
            AUTO_ARRAY char *text = NULL;
            text_add(&key, "%s.", prefix);
            add_field_name(field, &key);
            if (field->length || field->array_size)
                text_add(&key, "[%zu]", first + i);
            const void *item = values.first + i * values.stride;
            if (is_large_struct(field->type)) {
                describe_properties(device, arena, key, field->type, item, 0, out);
                continue;
            }
            describe(device, field->type, item, &text);
            arrput(*out, ((struct property){arena_text(arena, key), arena_text(arena, text)}));
        }
    }
}
