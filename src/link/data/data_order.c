#include "link/data/data_order.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/lines.h"
#include "base/text.h"
#include "link/linkers/section_map.h"

#include <string.h>
#include <strings.h>

enum {
    DATA_ORDER_LIMIT = 512 << 20
};
static const double least_share_in_place = 0.8;
static const char blanks[] = " \t";
static const char *const part_names[] = {"used", "tied", "likely", "unused"};

bool data_section_is_plain(const char *name)
{
    return TEXT_IS_ANY(name, ".rodata", ".data.rel.ro", ".data.rel.ro.local", ".data", ".data.rel",
                       ".data.rel.local", ".bss");
}

static const char *keep_pattern(struct arena *arena, const char *text, bool is_object)
{
    AUTO_FREE char *pattern = linker_pattern(text);
    const char *colon = is_object ? strchr(text, ':') : NULL;
    if (colon)
        pattern[colon - text] = ':';
    for (const char *star = text; *star && (star = strchr(star + 1, '*'));)
        pattern[star - text] = '*'; // but not first, where "/*" would open a comment
    return arena_strdup(arena, pattern);
}

void data_order_add(struct data_order *order, struct ordered_data item)
{
    item.kind = data_kind_of(item.section);
    if (item.kind == DATA_KIND_COUNT)
        return;
    bool is_word = item.symbol && *item.symbol != '#' && !strpbrk(item.symbol, " \t\r\n");
    item.section = keep_pattern(&order->arena, item.section, false);
    item.symbol = is_word ? arena_strdup(&order->arena, item.symbol) : NULL;
    item.object = item.object ? keep_pattern(&order->arena, item.object, true) : NULL;
    arrput(order->items, item);
}

void data_order_cleanup(struct data_order *order)
{
    arrfree(order->items);
    arena_cleanup(&order->arena);
    *order = (struct data_order){0};
}

static const char *next_field(char **rest)
{
    const char *field = strtok_r(NULL, blanks, rest);
    return field && !text_equal(field, "-") ? field : NULL;
}

struct error *data_order_read(const char *path, struct data_order *out)
{
    CLEANUP(lines) struct lines lines = {0};
    TRY(lines_read(path, DATA_ORDER_LIMIT, &lines));
    enum data_part part = PART_USED;
    EACH (line, lines.items) {
        char *rest;
        struct ordered_data item = {strtok_r(line->text, blanks, &rest), .part = part};
        item.symbol = next_field(&rest);
        item.object = next_field(&rest);
        for (enum data_part next = 0; next < COUNT_OF(part_names); next++)
            part = strcasecmp(item.section, part_names[next]) ? part : next;
        data_order_add(out, item);
    }
    return out->items ? NULL : error_new("%s lists no sections of data", path);
}

uint8_t *data_order_text(const struct data_order *order)
{
    uint8_t *text = NULL;
    write_line(&text, "# Data in order of first use: section, symbol, object.");
    EACH (item, order->items) {
        if (item->part != (item == order->items ? PART_USED : item[-1].part))
            write_line(&text, "%s", part_names[item->part]);
        write_line(&text, "%s %s %s", item->section, item->symbol ?: "-", item->object ?: "-");
    }
    return text;
}

struct error *data_order_write(const struct data_order *order, const char *path)
{
    AUTO_ARRAY uint8_t *text = data_order_text(order);
    return file_write(path, text, arrlenu(text));
}

// Not every linker leaves a section to tell by. Then a symbol is in place if it follows one that is
// listed no later.
bool data_order_has_taken(const struct data_order *order, const struct elf_file *file)
{
    GElf_Shdr header;
    if (elf_section_named(file->elf, ".rodata.ordered", &header))
        return true;
    AUTO_MAP struct name_map *ranks = NULL;
    EACH (item, order->items)
        if (item->symbol)
            shput(ranks, item->symbol, (size_t)(item - order->items) + 1);
    AUTO_ARRAY struct data_range *symbols = data_symbols(file);
    size_t pairs = 0, in_place = 0, previous = 0;
    bool has_first[DATA_KIND_COUNT] = {0};
    EACH (symbol, symbols) {
        size_t rank = shget(ranks, symbol->name);
        pairs += rank && has_first[symbol->kind];
        in_place += rank && has_first[symbol->kind] && previous && previous <= rank;
        has_first[symbol->kind] |= rank != 0;
        previous = rank;
    }
    return (double)(in_place + DATA_KIND_COUNT) >= least_share_in_place * (double)pairs;
}
