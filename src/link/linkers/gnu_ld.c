// GNU ld takes a script that adds one output section to its default script. That works in every
// version, unlike --section-ordering-file, which came with 2.43.
#include "base/bytes.h"
#include "base/files/path.h"
#include "base/text.h"
#include "link/linkers/linker.h"

char *gnu_ld_file_patterns(const char *object)
{
    // With no folder, it must not match the tail of a longer name.
    return object && !strchr(object, ':') ? text_format("*/%s [%c]%s", object, *object, object + 1)
                                          : text_format("*%s", object ?: "");
}

void gnu_ld_write_input(uint8_t **out, const char *sections, const char *object)
{
    AUTO_FREE char *patterns = gnu_ld_file_patterns(object);
    for (char *rest = patterns, *pattern; (pattern = strsep(&rest, " "));)
        write_line(out, "    %s(%s)", pattern, sections);
}

static void write_input(uint8_t **out, const struct input_section *input)
{
    AUTO_FREE char *section = input_section_pattern(input);
    AUTO_FREE char *object = input->path ? linker_pattern(path_name(input->path)) : NULL;
    AUTO_FREE char *member = input->member ? linker_pattern(input->member) : NULL;
    if (member)
        text_append(&object, ":%s", member);
    gnu_ld_write_input(out, section, object);
}

void gnu_ld_write_sections(uint8_t **out, const char *const *names, struct section_map *map)
{
    AUTO_ARRAY struct input_section *sections = sections_in_order(map, names);
    write_line(out, "SECTIONS {");
    write_line(out, "  .text.ordered : {");
    EACH (section, sections)
        write_input(out, section);
    write_line(out, "  }");
    write_line(out, "}");
}

void gnu_ld_write_script(uint8_t **out, const char *const *names, struct section_map *map)
{
    gnu_ld_write_sections(out, names, map);
    write_line(out, "INSERT BEFORE .text;");
}

// After the usual sections, data is still in their segments, and between symbols such as
// __data_start and _end, by which garbage collectors find it.
static void write_data(uint8_t **out, uint8_t **script, const struct data_order *order)
{
    (void)script;
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        write_line(out, "SECTIONS {");
        write_line(out, "  %s.ordered : {", data_kind_sections[kind]);
        EACH (item, order->items)
            if (item->kind == kind && item->part != PART_UNUSED)
                gnu_ld_write_input(out, item->section, item->object);
        if (kind == DATA_CONSTANT) // strings are merged only within one output section
            gnu_ld_write_input(out, ".rodata.str[124].* .rodata.*.str[124].*", NULL);
        write_line(out, "  }");
        write_line(out, "}");
        write_line(out, "INSERT AFTER %s;", data_kind_sections[kind]);
    }
}

const struct linker linker_gnu_ld = {
    .name = "ld",
    .banner = "GNU ld",
    .extension = ".ld",
    .option = "--script=",
    .write = gnu_ld_write_script,
    .write_data = write_data,
};
