// lld takes the order file as it is.
#include "base/bytes.h"
#include "link/linker.h"

static void write_symbols(uint8_t **out, const char *const *names, struct homes *homes)
{
    (void)homes;
    EACH (name, names)
        write_line(out, "%s", *name);
}

const struct linker linker_lld = {
    .name = "lld",
    .banner = "LLD ",
    .extension = ".txt",
    .option = "--symbol-ordering-file=",
    // A warning for each stale name would break a link that has --fatal-warnings.
    .companion = "--no-warn-symbol-ordering",
    .write = write_symbols,
};
