// The only file that sees libiberty's header.
#include "symbols/demangle.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/text.h"
#include "symbols/msvc_demangle.h"

#include <ctype.h>
#include <setjmp.h>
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

struct printing {
    uint8_t *text; // array
    jmp_buf too_long;
};

static void print_part(const char *part, size_t size, void *context)
{
    struct printing *printing = context;
    if (arrlenu(printing->text) + size > DEMANGLED_MOST_BYTES)
        longjmp(printing->too_long, 1);
    write_bytes(&printing->text, part, size);
}

// Rust's older names are valid in C++ too, so it comes first.
static bool print_name(const char *name, int options, struct printing *printing)
{
    if (setjmp(printing->too_long))
        return false;
    if (rust_demangle_callback(name, options, print_part, printing))
        return true;
    ARRAY_CLEAR(printing->text);
    return cplus_demangle_v3_callback(name, options, print_part, printing);
}

static char *demangle_rust_or_cxx(const char *name, int options)
{
    struct printing printing = {0};
    bool is_printed = print_name(name, options, &printing) && printing.text;
    char *plain = is_printed ? must_strndup((char *)printing.text, arrlenu(printing.text)) : NULL;
    arrfree(printing.text);
    return plain;
}

static char *demangle_with(const char *name, int options)
{
    char *plain = undecorate(name);
    if (plain && !(options & DMGL_PARAMS))
        plain[length_before_parameters(plain)] = '\0';
    bool is_macho = text_starts_with(name, "__Z") || text_starts_with(name, "__R");
    if (!plain && name[0] == '_')
        plain = demangle_rust_or_cxx(name + is_macho, options);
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

// What people leave out when they name a function: ABI tags, templates' arguments, and the
// namespace that has no name.
static void drop_what_goes_unsaid(char *name)
{
    char *end = name;
    int depth = 0;
    for (const char *at = name; *at;) {
        const char *rest = text_after(at, "(anonymous namespace)::");
        const char *tag_end = text_starts_with(at, "[abi:") ? strchr(at, ']') : NULL;
        if (rest || tag_end) {
            at = rest ? rest : tag_end + 1;
            continue;
        }
        if (depth == 0 && text_starts_with(at, "operator")) {
            memmove(end, at, strlen(at) + 1);
            return;
        }
        depth += *at == '<';
        if (depth == 0)
            *end++ = *at;
        depth -= *at++ == '>' && depth > 0;
    }
    *end = '\0';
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
    if (text_equal(brief, wanted) || text_equal(full, wanted))
        return true;
    drop_what_goes_unsaid(brief);
    return text_equal(brief, wanted);
}

size_t cold_parent_length(const char *name)
{
    const char *suffix = strstr(name, ".cold");
    return suffix && (suffix[5] == '\0' || suffix[5] == '.') ? (size_t)(suffix - name) : 0;
}
