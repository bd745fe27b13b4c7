// wild has no option for an order. It is known so that huddle can say that, rather than take it for
// GNU ld or miss the link.
#include "link/linkers/linker.h"

static struct error *refuse(const struct linker_job *job, int *status)
{
    (void)status;
    return error_hint(
        error_new("cannot order %s: wild, its linker, takes no order", job->command->output),
        "link this module with lld instead: -fuse-ld=lld");
}

const struct linker linker_wild = {
    .name = "wild",
    .banner = "Wild ",
    .extension = ".ld",
    .write = gnu_ld_write_sections,
    .link = refuse,
};
