// gold takes section names. It cannot tell one object's plain .text from another's.
#include "base/bytes.h"
#include "link/linker.h"

static void write_sections(uint8_t **out, const char *const *names, struct homes *homes)
{
    AUTO_ARRAY struct home *sections = sections_in_order(homes, names);
    EACH (section, sections) {
        AUTO_FREE char *pattern = linker_pattern(section->section);
        if (!home_is_shared_text(section))
            write_line(out, "%s", pattern);
    }
    write_line(out, ".text*"); // or all that is not listed would come first
}

const struct linker linker_gold = {
    .name = "gold",
    .banner = "GNU gold",
    .extension = ".gold",
    .option = "--section-ordering-file=",
    .write = write_sections,
};
