// The input nests by indentation, one blank for each level:
//
//     main:1200:1             a function, with its total and its entries
//      2.1: 300 parse:280     line offset and discriminator, count, and call targets
//      3: helper:900          an inlined call, whose own lines follow
//       1: 450
#include "trial/techniques/gcc_samples.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"

#include <ctype.h>

#define TAG_SUMMARY 0xa8000000
#define TAG_NAMES 0xaa000000
#define TAG_FUNCTIONS 0xac000000
#define TAG_MODULES 0xae000000
enum {
    MAGIC = 0x67636461,          // "gcda"
    FIRST_GCC_OF_VERSION_3 = 16, // which adds a summary, source files and times of first call
    MILLION = 1000000,
    HISTOGRAM_OF_CALLS = 7,
    PROFILE_LIMIT = 1 << 30,
};

struct converter {
    char **lines; // array
    size_t next;
    struct name_map *names; // in order of first use
    unsigned version;
    uint64_t *counts; // array: of every position
    uint64_t most_entries;
};

struct position {
    uint64_t offset, count;
    size_t target_count;
    uint8_t *targets; // array, as they will be written
};

static void write_word(uint8_t **out, uint64_t value)
{
    write_uint(out, value, sizeof(uint32_t));
}

static void write_counter(uint8_t **out, uint64_t value)
{
    write_uint(out, value, sizeof(uint64_t));
}

static size_t name_index(struct converter *converter, const char *name)
{
    name_map_add(&converter->names, name);
    return (size_t)shgeti(converter->names, name);
}

// Cuts "name:12" down to the name.
static uint64_t take_count(char *text)
{
    char *colon = strrchr(text, ':');
    if (!colon)
        return 0;
    *colon = '\0';
    return strtoull(colon + 1, NULL, 10);
}

// GCC keeps one count for a line, so that is the highest among its discriminators.
static void add_position(struct converter *converter, struct position **positions, uint64_t offset,
                         char *text)
{
    if (!*positions || arrlast(*positions).offset != offset)
        arrput(*positions, (struct position){offset});
    struct position *position = &arrlast(*positions);
    uint64_t count = strtoull(strsep(&text, " "), NULL, 10);
    position->count = MAX(position->count, count);
    for (char *target; (target = strsep(&text, " ")); position->target_count++) {
        uint64_t calls = take_count(target);
        write_word(&position->targets, HISTOGRAM_OF_CALLS);
        write_counter(&position->targets, name_index(converter, target));
        write_counter(&position->targets, calls);
    }
}

// From the lines that follow, for as long as they are indented by `depth`.
static void write_function(struct converter *converter, uint8_t **out, const char *name,
                           size_t depth)
{
    AUTO_ARRAY struct position *positions = NULL;
    AUTO_ARRAY uint8_t *inlined = NULL;
    size_t inlined_count = 0;
    while (converter->next < arrlenu(converter->lines) &&
           strspn(converter->lines[converter->next], " ") >= depth) {
        char *line = converter->lines[converter->next++] + depth, *rest = strstr(line, ": ");
        if (!isdigit((unsigned char)*line) || !rest) // metadata
            continue;
        uint64_t offset = strtoul(line, NULL, 10) << 16;
        rest += 2;
        if (isdigit((unsigned char)*rest)) {
            add_position(converter, &positions, offset, rest);
        } else {
            take_count(rest);
            write_word(&inlined, offset);
            write_function(converter, &inlined, rest, depth + 1);
            inlined_count++;
        }
    }
    write_word(out, name_index(converter, name));
    write_word(out, arrlenu(positions));
    write_word(out, inlined_count);
    EACH (position, positions) {
        write_word(out, position->offset);
        write_word(out, position->target_count);
        write_counter(out, position->count);
        arrput(converter->counts, position->count);
        write_bytes(out, position->targets, arrlenu(position->targets));
        arrfree(position->targets);
    }
    write_bytes(out, inlined, arrlenu(inlined));
}

static size_t write_functions(struct converter *converter, uint8_t **out)
{
    size_t count = 0;
    for (; converter->next < arrlenu(converter->lines); count++) {
        char *heading = converter->lines[converter->next++];
        uint64_t entries = take_count(heading);
        converter->most_entries = MAX(converter->most_entries, entries);
        write_counter(out, entries);
        if (converter->version >= 3)
            write_counter(out, 0); // when it first ran
        take_count(heading);
        write_function(converter, out, heading, 1);
    }
    return count;
}

static void write_section(uint8_t **out, uint32_t tag, size_t item_count, const uint8_t *items)
{
    write_word(out, tag);
    write_word(out, sizeof(uint32_t) + arrlenu(items));
    write_word(out, item_count);
    write_bytes(out, items, arrlenu(items));
}

static int highest_first(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

// GCC takes its threshold for hot code from this: for each share of the total, in millionths, the
// least count among the highest that make it up, and how many those are.
static void write_summary(struct converter *converter, uint8_t **out, size_t function_count)
{
    static const uint32_t shares[] = {10000,  100000, 200000, 300000, 400000, 500000,
                                      600000, 700000, 800000, 900000, 950000, 990000,
                                      999000, 999900, 999990, 999999};
    uint64_t *counts = converter->counts, total = 0;
    SORT(counts, highest_first);
    EACH (count, counts)
        total += *count;
    write_word(out, TAG_SUMMARY);
    write_counter(out, total);
    write_counter(out, counts ? counts[0] : 0);
    write_counter(out, converter->most_entries);
    write_counter(out, arrlenu(counts));
    write_counter(out, function_count);
    write_counter(out, COUNT_OF(shares));
    uint64_t sum = 0;
    for (size_t i = 0, taken = 0; i < COUNT_OF(shares); i++) {
        uint64_t wanted = (uint64_t)((unsigned __int128)total * shares[i] / MILLION);
        while (taken < arrlenu(counts) &&
               (sum < wanted || (taken && counts[taken] == counts[taken - 1])))
            sum += counts[taken++];
        write_word(out, shares[i]);
        write_counter(out, taken ? counts[taken - 1] : 0);
        write_counter(out, taken);
    }
}

// LLVM's text has no source files, so version 3 gets an empty list of them.
static void write_names(const struct converter *converter, uint8_t **out)
{
    AUTO_ARRAY uint8_t *names = NULL;
    if (converter->version >= 3)
        write_word(&names, shlenu(converter->names));
    for (size_t i = 0; i < shlenu(converter->names); i++) {
        write_word(&names, strlen(converter->names[i].key) + 1);
        write_string(&names, converter->names[i].key);
        if (converter->version >= 3)
            write_word(&names, UINT32_MAX); // of no known file
    }
    write_section(out, TAG_NAMES, converter->version >= 3 ? 0 : shlenu(converter->names), names);
}

static void converter_cleanup(struct converter *converter)
{
    arrfree(converter->counts);
    arrfree(converter->lines);
    shfree(converter->names);
}

struct error *gcc_samples_convert(const char *llvm_text, int gcc_major, const char *output)
{
    AUTO_ARRAY uint8_t *text = NULL;
    TRY(file_read(llvm_text, PROFILE_LIMIT, &text));
    CLEANUP(converter)
    struct converter converter = {.version = gcc_major >= FIRST_GCC_OF_VERSION_3 ? 3 : 2};
    for (char *rest = (char *)text, *line; (line = strsep(&rest, "\n"));)
        if (*line)
            arrput(converter.lines, line);

    name_index(&converter, ""); // GCC takes index 0 for no name
    AUTO_ARRAY uint8_t *functions = NULL;
    size_t function_count = write_functions(&converter, &functions);

    AUTO_ARRAY uint8_t *out = NULL;
    write_word(&out, MAGIC);
    write_word(&out, converter.version);
    write_word(&out, 0); // a stamp
    if (converter.version >= 3)
        write_summary(&converter, &out, function_count);
    write_names(&converter, &out);
    write_section(&out, TAG_FUNCTIONS, function_count, functions);
    write_section(&out, TAG_MODULES, 0, NULL);
    return file_write(output, out, arrlenu(out));
}
