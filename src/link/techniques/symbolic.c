// A library looks up even its own functions, in case another module has ones of the same names.
// Bound at the link, they need no look-up, and no jump through the PLT.
#include "link/techniques/technique.h"
#include "symbols/elf/relocations.h"

enum {
    LEAST_LOOKUPS = 100,
    BYTES_FOR_EACH = 24 + 16 + 8, // a relocation, a stub and a slot
};

static struct forecast forecast(const struct technique_subject *subject)
{
    size_t lookups = elf_file_is_program(subject->file) ? 0 : own_function_lookups(subject->file);
    return (struct forecast){lookups ? NULL : "no library looks up its own functions",
                             lookups * BYTES_FOR_EACH, lookups >= LEAST_LOOKUPS};
}

static bool has_taken(const struct elf_file *file, const char *own_file)
{
    (void)own_file;
    return !elf_file_is_program(file) && own_function_lookups(file) == 0;
}

const struct technique technique_symbolic = {
    .name = "symbolic",
    .summary = "binds a library's calls to its own functions",
    .forecast = forecast,
    .price = "LD_PRELOAD and the program can no longer replace those functions, and one may have "
             "another address in the library than outside",
    .options = (const char *[]){"-Bsymbolic-functions", NULL},
    .driver_flag = "-Wl,-Bsymbolic-functions",
    .has_taken = has_taken,
};
