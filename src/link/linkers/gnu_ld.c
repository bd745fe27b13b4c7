// GNU ld takes a script that adds one output section to its default script. That works in every
// version, unlike --section-ordering-file, which came with 2.43.
#include "base/bytes.h"
#include "base/files/path.h"
#include "link/linkers/linker.h"

static void write_input(uint8_t **out, const struct input_section *input)
{
    AUTO_FREE char *section = linker_pattern(input->name);
    AUTO_FREE char *file = linker_pattern(input->path ? path_name(input->path) : "");
    AUTO_FREE char *member = linker_pattern(input->member ? input->member : "");
    if (*file && !*member) // a pattern with no folder must not match the tail of a longer name
        write_line(out, "    */%s(%s) [%c]%s(%s)", file, section, *file, file + 1, section);
    else
        write_line(out, "    *%s%s%s(%s)", file, *member ? ":" : "", member, section);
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

const struct linker linker_gnu_ld = {
    .name = "ld",
    .banner = "GNU ld",
    .extension = ".ld",
    .option = "--script=",
    .write = gnu_ld_write_script,
};
