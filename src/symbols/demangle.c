// The only file that sees libiberty's header.
#include "symbols/demangle.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

static char *demangle_with(const char *name, int options)
{
    char *plain = name[0] == '_' ? cplus_demangle(name, options | DMGL_AUTO) : NULL;
    return plain ? plain : must_strdup(name);
}

char *demangle(const char *name)
{
    return demangle_with(name, DMGL_PARAMS | DMGL_ANSI);
}

char *demangle_without_parameters(const char *name)
{
    return demangle_with(name, DMGL_ANSI);
}

// Demangling every name of a large program is slow, and a mangled name holds its last word as is.
static bool holds_last_word(const char *name, const char *wanted)
{
    const char *end = wanted + strcspn(wanted, "(<[");
    const char *start = end;
    while (start > wanted && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
        start--;
    return strstr(wanted, "operator") || memmem(name, strlen(name), start, (size_t)(end - start));
}

bool name_is_meant_by(const char *name, const char *wanted)
{
    if (text_equal(name, wanted))
        return true;
    if (!holds_last_word(name, wanted) || strstr(name, ".cold") || strstr(name, ".part."))
        return false;
    const char *suffix = text_after(name, wanted);
    if (suffix && *suffix == '.')
        return true;
    AUTO_FREE char *brief = demangle_without_parameters(name);
    AUTO_FREE char *full = demangle(name);
    return text_equal(brief, wanted) || text_equal(full, wanted);
}

size_t cold_parent_length(const char *name)
{
    const char *suffix = strstr(name, ".cold");
    return suffix && (suffix[5] == '\0' || suffix[5] == '.') ? (size_t)(suffix - name) : 0;
}
