// An existing order file: a name a line, gold's sections, GNU ld's patterns, or ld64's lines.
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"
#include "symbols/demangle.h"
#include "symbols/elf/object.h"
#include "symbols/macho/apple_names.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_TYPED_NAMES = 20 // a list that someone typed often has no last line end, and is whole
};

// `.text.hot.f` holds f.
static const char *name_of_section(const char *section)
{
    static const char *const prefixes[] = {".startup.", ".hot.", ".unlikely.", ".exit.", "."};
    const char *suffix = text_section_suffix(section);
    for (size_t i = 0; suffix && i < COUNT_OF(prefixes); i++)
        if (text_starts_with(suffix, prefixes[i]))
            return strpbrk(suffix, "*?") ? NULL : suffix + strlen(prefixes[i]);
    return NULL;
}

static bool is_script_syntax(const char *text)
{
    return TEXT_IS_ANY(text, "{", "SECTIONS") || *text == '}' || text_ends_with(text, " {") ||
           text_starts_with(text, "INSERT ") || text_starts_with(text, "/*");
}

// Adds the functions that a line names, as parts of `text`. Only a pattern has more than one.
static void find_names(char *text, const char ***names)
{
    char *comment = strchr(text, '#');
    if (comment && (comment == text || is_blank(comment[-1])))
        *comment = '\0';
    text = trim_blanks(text);
    if (!*text || is_script_syntax(text))
        return;
    char *sections = *text == '*' ? strchr(text, '(') : NULL;
    if (!sections && !text_section_suffix(text)) {
        struct apple_line line = apple_line_split(text);
        if (*line.symbol)
            arrput(*names, line.object_length ? line.object : line.symbol);
        return;
    }
    for (char *rest = sections ? sections : text, *section; (section = strsep(&rest, " \t()\""));) {
        const char *name = name_of_section(section);
        if (name && *name)
            arrput(*names, name);
    }
}

// Prose and tables are not lists of names, though demangled names have much of their punctuation.
static bool looks_like_name(const char *line)
{
    const char *name = apple_line_split(line).symbol;
    for (const char *at = name; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    if (apple_name_has_method(name))
        return true;
    bool starts_well = isalpha((unsigned char)*name) || strchr("_?@$.", *name) || *name & 0x80;
    bool is_demangled =
        strstr(name, "::") || text_ends_with(name, ")") || text_ends_with(name, ") const");
    return starts_well && !strpbrk(name, is_demangled ? ";\"" : " ,;:\"=(){}[]/\\|");
}

static bool is_order_line(char *text)
{
    AUTO_ARRAY const char **names = NULL;
    find_names(text, &names);
    return !names || looks_like_name(*names);
}

static bool recognises(const struct head *head)
{
    return head->is_text && head_is_mostly(head, is_order_line);
}

// Only a mangled name shows that its end is missing.
static bool is_half_a_name(const char *name)
{
    AUTO_FREE char *plain = demangle(name);
    return (text_starts_with(name, "_Z") || text_starts_with(name, "__Z")) &&
           text_equal(plain, name);
}

static struct error *read_names(struct import *import)
{
    AUTO_ARRAY uint32_t *functions = NULL;
    while (line_next(&import->lines)) {
        AUTO_ARRAY const char **names = NULL;
        find_names(import->lines.line.text, &names);
        EACH (name, names) {
            bool is_cut = import->lines.line.is_unfinished && is_half_a_name(*name);
            // An object's name means something only to a binary.
            const char *kept = import->session->binaries ? *name : apple_line_split(*name).symbol;
            if (!is_cut && looks_like_name(*name))
                arrput(functions, import_function(import, import_module(import, NULL), kept));
            else
                import_skip_line(import);
        }
    }
    import_run(import, functions, 1);
    if (arrlen(functions) <= MOST_TYPED_NAMES)
        import->lines.line.is_unfinished = false;
    return NULL;
}

const struct importer importer_name_list = {"order file", recognises, read_names};
