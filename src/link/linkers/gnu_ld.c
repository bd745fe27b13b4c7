// GNU ld takes a script that adds one output section to its default script. That works in every
// version, unlike --section-ordering-file, which came with 2.43.
#include "base/bytes.h"
#include "base/files/path.h"
#include "base/text.h"
#include "link/linkers/linker.h"

void gnu_ld_write_input(uint8_t **out, const char *sections, const char *object)
{
    if (object &&
        !strchr(object, ':')) // with no folder, it must not match the tail of a longer name
        write_line(out, "    */%s(%s) [%c]%s(%s)", object, sections, *object, object + 1, sections);
    else
        write_line(out, "    *%s(%s)", object ?: "", sections);
}

static void write_input(uint8_t **out, const struct input_section *input)
{
    AUTO_FREE char *section = linker_pattern(input->name);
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
        EACH (item, order->items) {
            if (item->kind != kind)
                continue;
            if (order->has_threads && data_is_variable(kind))
                write_line(out, "    . = ALIGN(%d);", CACHE_LINE_BYTES);
            gnu_ld_write_input(out, item->section, item->object);
        }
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
