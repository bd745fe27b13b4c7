// Apple's ld and ld64.lld take names with Mach-O's underscore, and ignore others in silence.
#include "base/bytes.h"
#include "link/linkers/linker.h"
#include "symbols/macho/apple_names.h"

static void write_names(uint8_t **out, const char *const *names, const struct binary *binary)
{
    bool have_underscores =
        binary ? binary->platform == PLATFORM_APPLE : apple_names_have_underscores(names);
    EACH (name, names) {
        const char *line = *name + (**name == '\1'); // LLVM's mark for a name that is final
        bool is_final = have_underscores || line > *name || apple_name_is_method(line) ||
                        apple_line_split(line).symbol > line;
        write_line(out, "%s%s", is_final ? "" : "_", line);
    }
}

const struct linker linker_ld64 = {
    .name = "ld64",
    .extension = ".txt",
    .option = "-order_file",
    .takes_path_apart = true,
    .platform = PLATFORM_APPLE,
    .advice = "Set Order File in Xcode's build settings, or link",
    .write_names = write_names,
};
