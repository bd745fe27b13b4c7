#include "import/input_list.h"

#include "base/array.h"
#include "base/files/lines.h"
#include "base/files/path.h"
#include "import/formats/fields.h"

#include <math.h>
#include <string.h>

enum {
    LIST_LIMIT = 16 << 20,
    FIRST_LINE_BYTES = 8192,
};

static void add_input(struct input_list *list, char *path, double weight)
{
    arrput(list->paths, path);
    arrput(list->weights, weight);
}

static char *unquote(char *text)
{
    text = trim_blanks(text);
    size_t length = strlen(text);
    if (length < 2 || *text != '"' || text[length - 1] != '"')
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

// A spreadsheet leaves empty cells at the end of a row, and rows of nothing else.
static bool trim_row(char *text)
{
    size_t length = strlen(text);
    while (length && strchr(",;\t ", text[length - 1]))
        length--;
    text[length] = '\0';
    return length && *text != '#' && strcasecmp(text, "sep=") != 0;
}

// Cuts a weight off the line. 0 if it has none.
static double split_off_weight(char *text)
{
    for (char *mark = text + strlen(text); mark-- > text;) {
        if (!strchr(",;\t", *mark))
            continue;
        AUTO_FREE char *copy = must_strdup(mark + 1);
        char *end;
        double weight = strtod(unquote(copy), &end);
        if (*end || !isfinite(weight) || weight <= 0)
            return 0;
        *mark = '\0';
        return weight;
    }
    return 0;
}

// NULL if there is no such file.
static char *locate(const char *list_path, char *name)
{
    name = unquote(name);
    AUTO_FREE char *folder = path_folder(list_path);
    AUTO_FREE char *beside = *name == '/' ? must_strdup(name) : path_join(folder, name);
    return path_is_file(beside) ? TAKE(beside) : path_is_file(name) ? must_strdup(name) : NULL;
}

static bool is_weighted_list(const char *path)
{
    CLEANUP(stream) struct stream file = {0};
    if (!path_is_file(path) || !succeeded(stream_open(path, &file)))
        return false;
    CLEANUP(stream)
    struct stream start = stream_of_bytes(path, stream_peek(&file, FIRST_LINE_BYTES));
    struct line_cursor cursor = {&start};
    while (line_next(&cursor)) {
        if (!trim_row(cursor.line.text))
            continue;
        AUTO_FREE char *input =
            split_off_weight(cursor.line.text) > 0 ? locate(path, cursor.line.text) : NULL;
        return input;
    }
    return false;
}

static struct error *add_listed(const char *path, struct input_list *list)
{
    CLEANUP(lines) struct lines lines = {0};
    TRY(lines_read(path, LIST_LIMIT, &lines));
    EACH (line, lines.items) {
        if (!trim_row(line->text))
            continue;
        double weight = split_off_weight(line->text);
        char *input = locate(path, line->text);
        if (!input)
            return error_hint(error_new("line %zu of %s names %s, which is no file", line->number,
                                        path, line->text),
                              "write PATH or PATH,WEIGHT on each line, with weights above 0");
        add_input(list, input, weight > 0 ? weight : 1);
    }
    return NULL;
}

static void add_unless_hidden(const char *path, const struct stat *info, void *list)
{
    (void)info;
    if (*path_name(path) != '.')
        add_input(list, must_strdup(path), 1);
}

struct error *input_list_expand(char *const *arguments, struct input_list *out)
{
    for (const char *argument; (argument = *arguments); arguments++) {
        size_t before = arrlenu(out->paths);
        int sign = path_exists(argument) ? '\0' : *argument;
        if (sign == '^')
            folder_walk(argument + 1, add_unless_hidden, out);
        else if (sign == '@' || is_weighted_list(argument))
            TRY(add_listed(argument + (sign == '@'), out));
        else
            add_input(out, must_strdup(argument), 1);
        if (arrlenu(out->paths) == before)
            return error_hint(error_new("%s has no inputs in it", argument + 1),
                              "check that this is the list or folder you meant");
    }
    return NULL;
}

void input_list_cleanup(struct input_list *list)
{
    strings_cleanup(&list->paths);
    arrfree(list->weights);
}
