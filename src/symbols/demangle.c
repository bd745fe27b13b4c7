// The only file that sees libiberty's header.
#include "symbols/demangle.h"

#include "base/text.h"
#include "symbols/msvc_demangle.h"

#include <ctype.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

enum {
    MSVC_MOST_BYTES = 4096 // it hashes longer names, and the undecorator recurses
};

size_t length_before_parameters(const char *name)
{
    const char *at = strrchr(name, ')');
    if (at && strstr(at, "::")) // they are those of a function around it
        return strlen(name);
    for (int depth = 0; at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return (size_t)(at - name);
    }
    return strlen(name);
}

static char *undecorate(const char *name)
{
#ifdef HAVE_MSVC_DEMANGLE
    if (*name == '?' && strlen(name) <= MSVC_MOST_BYTES)
        return msvc_demangle(name);
#endif
    return text_ends_with(name, SOURCE_NAME_ENDING) ? must_strdup(name) : NULL;
}

static char *demangle_with(const char *name, int options)
{
    char *plain = undecorate(name);
    if (plain && !(options & DMGL_PARAMS))
        plain[length_before_parameters(plain)] = '\0';
    bool is_macho = text_starts_with(name, "__Z") || text_starts_with(name, "__R");
    if (!plain && name[0] == '_')
        plain = cplus_demangle(name + is_macho, options | DMGL_AUTO);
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
