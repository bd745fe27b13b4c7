#include "symbols/macho/apple_names.h"

#include "base/array.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char *const architectures[] = {"arm",  "arm64", "arm64e", "arm64_32", "armv7",
                                            "i386", "ppc",   "ppc64",  "x86_64",   NULL};

struct apple_line apple_line_split(const char *line)
{
    struct apple_line parts = {line, line, line};
    for (const char *const *name = architectures; *name; name++) {
        const char *rest = text_after(line, *name);
        if (rest && *rest == ':') {
            parts.architecture_length = strlen(*name);
            parts.object = parts.symbol = rest + 1 + strspn(rest + 1, " \t");
        }
    }
    const char *end = strstr(parts.object, ".o:") ?: strstr(parts.object, ".o):");
    if (end) {
        end = strchr(end, ':');
        parts.object_length = (size_t)(end - parts.object);
        parts.symbol = end + 1 + strspn(end + 1, " \t");
    }
    return parts;
}

static bool is_part(const char *part, size_t length, const char *text)
{
    return strlen(text) == length && memcmp(part, text, length) == 0;
}

bool apple_line_is_for(const struct apple_line *line, const char *architecture)
{
    const char *family = text_equal(architecture, "arm64e") ? "arm64" : architecture;
    return !line->architecture_length ||
           is_part(line->architecture, line->architecture_length, architecture) ||
           is_part(line->architecture, line->architecture_length, family);
}

bool apple_line_names_object(const struct apple_line *line, const char *object)
{
    return object && is_part(line->object, line->object_length, object);
}

bool apple_name_has_method(const char *name)
{
    return strstr(name, "-[") || strstr(name, "+[");
}

bool apple_name_is_method(const char *name)
{
    return (*name == '-' || *name == '+') && name[1] == '[';
}

// The manglings of C++ and Rust have an underscore of their own.
static bool is_bare(const char *name)
{
    if (*name != '_')
        return !apple_name_is_method(name);
    bool is_cxx = name[1] == 'Z' && name[2] &&
                  (isdigit((unsigned char)name[2]) || strchr("GLNSTZ", name[2]) ||
                   strpbrk(name, "0123456789"));
    return is_cxx || (text_starts_with(name, "_RN") && strpbrk(name, "0123456789"));
}

// A few names from assembly lack it even in Mach-O, and in C many have one of their own.
bool apple_names_have_underscores(const char *const *names)
{
    size_t bare = 0;
    EACH (line, names) {
        const char *name = apple_line_split(*line).symbol;
        if (TEXT_IS_ANY(name, "main", "_main"))
            return *name == '_';
        bare += is_bare(name);
    }
    return bare * 10 <= arrlenu(names);
}
