// A table of `caller,callee,count`, with commas, semicolons, tabs, bars or, as lld has it, blanks.
//
// A header is optional. With one the columns can be in any order and among others, and
// `caller_module` and `callee_module` count too, so that `huddle report --table calls` reads back.
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_FIELDS_WITH_BRACKETS = 32 // each that is never closed costs a pass over the line
};

enum column {
    CALLER,
    CALLEE,
    COUNT,
    CALLER_MODULE,
    CALLEE_MODULE,
    COLUMNS,
};

static const char *const *const column_names[COLUMNS] = {
    (const char *[]){"caller", "from", "parent", NULL},
    (const char *[]){"callee", "to", "child", NULL},
    (const char *[]){"count", "calls", "callcount", "weight", NULL},
    (const char *[]){"callermodule", NULL},
    (const char *[]){"calleemodule", NULL},
};

struct layout {
    char separator;
    bool has_header;
    size_t field_count;      // of the header; a row with more has a separator in some cell
    size_t numbers[COLUMNS]; // of each column's field, from 1; 0 if it has none
};

static const char separators[] = ",;\t| ";

static char *take_quoted(char **rest, char separator)
{
    char *field = *rest, *to = field, *from = field + 1;
    for (; *from && (*from != '"' || *++from == '"'); from++)
        *to++ = *from;
    from = strchr(from, separator);
    *rest = from ? from + 1 : NULL;
    *to = '\0';
    return field;
}

// Writers forget to quote C++ names, so a comma inside brackets does not part fields.
static char *end_of_field(char *field, size_t number, char separator)
{
    bool heeds_brackets = separator == ',' && number < MOST_FIELDS_WITH_BRACKETS;
    return heeds_brackets ? find_outside_brackets(field, ',') : strchr(field, separator);
}

static void split(char *rest, char separator, char ***fields)
{
    ARRAY_CLEAR(*fields);
    while (rest) {
        rest += strspn(rest, separator == '\t' ? " " : " \t");
        char *field = rest;
        if (*field == '"') {
            field = take_quoted(&rest, separator);
        } else {
            rest = end_of_field(field, arrlenu(*fields), separator);
            if (rest)
                *rest++ = '\0';
        }
        arrput(*fields, trim_blanks(field));
    }
    while (arrlen(*fields) && !*arrlast(*fields))
        (void)arrpop(*fields);
}

static bool is_named(const char *field, enum column column)
{
    char letters[32] = "";
    for (size_t length = 0; *field && length < sizeof letters - 1; field++)
        if (isalpha((unsigned char)*field))
            letters[length++] = (char)tolower((unsigned char)*field);
    return text_is_in(letters, column_names[column]);
}

static bool read_header(char *const *fields, struct layout *layout)
{
    struct layout found = {layout->separator, true, arrlenu(fields)};
    for (size_t i = arrlenu(fields); i-- > 0;)
        for (enum column column = 0; column < COLUMNS; column++)
            found.numbers[column] = is_named(fields[i], column) ? i + 1 : found.numbers[column];
    if (!found.numbers[CALLER] || !found.numbers[CALLEE] || !found.numbers[COUNT])
        return false;
    *layout = found;
    return true;
}

// NULL if it is empty. A quote in front keeps spreadsheets from taking text for a formula.
static const char *cell(char *const *fields, const struct layout *layout, enum column column)
{
    size_t number = layout->numbers[column];
    const char *text = number && number <= arrlenu(fields) ? fields[number - 1] : "";
    text += *text == '\'';
    return *text ? text : NULL;
}

static bool is_row(char *const *fields, const struct layout *layout, uint64_t *count)
{
    const char *caller = cell(fields, layout, CALLER), *callee = cell(fields, layout, CALLEE);
    const char *number = cell(fields, layout, COUNT);
    if (!caller || !callee || !number || arrlenu(fields) > layout->field_count)
        return false;
    // Folded stacks can have three words too: a name with a blank, or two counts.
    bool is_stack =
        strchr(caller, ';') || strchr(callee, ';') || !callee[strspn(callee, "0123456789.")];
    return parse_count(number, count) && (layout->separator != ' ' || !is_stack);
}

static struct layout plain_layout(char separator)
{
    return (struct layout){separator, .field_count = 3, .numbers = {1, 2, 3}};
}

// Whether the line is a header or a row with this layout, which a header changes.
static bool fits(const char *line, struct layout *layout)
{
    AUTO_FREE char *text = must_strdup(line);
    AUTO_ARRAY char **fields = NULL;
    split(text, layout->separator, &fields);
    uint64_t count;
    return read_header(fields, layout) || is_row(fields, layout, &count);
}

static bool recognises(const struct head *head)
{
    for (const char *separator = separators; *separator; separator++) {
        struct layout layout = plain_layout(*separator);
        size_t rows = 0, others = 0;
        EACH (line, head->lines) {
            bool is_right = fits(line->text, &layout);
            rows += is_right;
            others += !is_right && !line->is_unfinished;
        }
        if (layout.has_header || rows > (*separator == ' ' ? 4 * others : others))
            return true;
    }
    return false;
}

static bool find_layout(const char *line, struct layout *out)
{
    for (const char *separator = separators; *separator; separator++) {
        *out = plain_layout(*separator);
        if (fits(line, out))
            return true;
    }
    out->separator = '\0';
    return false;
}

// Titles can stand above a table. Without a header to end them, one with fields is a broken row.
static void skip_rows_above(struct import *import, const struct layout *layout, struct lines *above)
{
    AUTO_ARRAY char **fields = NULL;
    EACH (line, above->items) {
        split(line->text, layout->separator, &fields);
        if (!layout->has_header && arrlen(fields) > 1)
            import_skip_earlier_line(import, line->number);
    }
    ARRAY_CLEAR(above->items);
}

static uint32_t function_in(struct import *import, const char *module_path, const char *name)
{
    uint32_t module = import_module(import, module_path);
    if (*name == '[' || text_starts_with(name, "0x"))
        return import_other_code(import, module, name);
    return import_function(import, module, name);
}

static struct error *read_rows(struct import *import)
{
    struct layout layout = {0};
    AUTO_ARRAY char **fields = NULL;
    CLEANUP(lines) struct lines above = {0};
    while (line_next(&import->lines)) {
        char *text = import->lines.line.text;
        if (*text == '#')
            continue;
        if (!layout.separator && !find_layout(text, &layout)) {
            lines_add(&above, import->lines.line);
            continue;
        }
        skip_rows_above(import, &layout, &above);
        split(text, layout.separator, &fields);
        struct call_count call = {0};
        if (!is_row(fields, &layout, &call.count)) {
            if (arrlen(fields) && !read_header(fields, &layout))
                import_skip_line(import);
        } else if (call.count) {
            call.caller = function_in(import, cell(fields, &layout, CALLER_MODULE),
                                      cell(fields, &layout, CALLER));
            call.callee = function_in(import, cell(fields, &layout, CALLEE_MODULE),
                                      cell(fields, &layout, CALLEE));
            import_call(import, call);
        }
    }
    return NULL;
}

const struct importer importer_pairs = {"caller,callee,count", recognises, read_rows};
