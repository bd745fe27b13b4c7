// gold takes section names. It cannot tell one object's plain .text from another's.
#include "base/bytes.h"
#include "link/linkers/linker.h"

static void write_sections(uint8_t **out, const char *const *names, struct section_map *map)
{
    AUTO_ARRAY struct input_section *sections = sections_in_order(map, names);
    EACH (section, sections) {
        AUTO_FREE char *pattern = input_section_pattern(section);
        if (!section->path)
            write_line(out, "%s", pattern);
    }
    write_line(out, ".text*"); // or all that is not listed would come first
}

// Listed data comes last.
static void write_data(uint8_t **out, uint8_t **script, const struct data_order *order)
{
    (void)script;
    EACH (item, order->items)
        if (item->part != PART_UNUSED && !data_section_is_plain(item->section))
            write_line(out, "%s", item->section);
}

static const struct conflict conflicts[] = {
    {"keep-text-section-prefix", "-znokeep-text-section-prefix"},
    {"text-unlikely-segment", "-znotext-unlikely-segment"},
    {"sort-section", "--sort-section=none"},
    {0},
};

const struct linker linker_gold = {
    .name = "gold",
    .banner = "GNU gold",
    .extension = ".gold",
    .option = "--section-ordering-file=",
    .conflicts = conflicts,
    .write = write_sections,
    .write_data = write_data,
};
