// lld takes the order file as it is.
#include "base/bytes.h"
#include "link/linkers/linker.h"

static void write_symbols(uint8_t **out, const char *const *names, struct section_map *map)
{
    (void)map;
    EACH (name, names)
        write_line(out, "%s", *name);
}

// lld makes an output section of each .ltext.NAME, and its order holds only within one. A script
// gathers them, though it is slower to link by.
static const struct linker lld_by_script = {
    .name = "lld (by script)",
    .extension = ".ld",
    .option = "--script=",
    .write = gnu_ld_write_script,
};

static const struct conflict conflicts[] = {
    {"keep-text-section-prefix", "-znokeep-text-section-prefix"},
    {0},
};

const struct linker linker_lld = {
    .name = "lld",
    .banner = "LLD ",
    .extension = ".txt",
    .option = "--symbol-ordering-file=",
    // A warning for each stale name would break a link that has --fatal-warnings.
    .companion = "--no-warn-symbol-ordering",
    .gatherer = &lld_by_script,
    .conflicts = conflicts,
    .write = write_symbols,
};
