// The lines look like these, where MSBuild adds the number before and the project after:
//
//   2>Game.linkorder.txt : warning LNK4037: 'tick' does not exist; ignored [C:\g\Game.vcxproj]
//   lld-link: warning: /order:tick: missing symbol: tick [LNK4037]
#include "link/check/link_log.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/search/host_path.h"

#include <string.h>

struct log_reader {
    const char *order_name;
    struct name_map *listed, *seen;
    struct arena keys;
    struct link_log *log;
};

static void log_reader_cleanup(struct log_reader *reader)
{
    shfree(reader->listed);
    shfree(reader->seen);
    arena_cleanup(&reader->keys);
}

bool file_is_link_log(const char *path)
{
    static const char *const hallmarks[] = {
        " LNK1",
        " LNK2",
        " LNK4",
        "[LNK4",
        "lld-link",
        "link.exe",
        "Incremental Linker",
        ".vcxproj",
        "Build succeeded",
    };
    CLEANUP(stream) struct stream stream = {0};
    if (!path_is_file(path) || !succeeded(stream_open(path, &stream)))
        return false;
    struct line_cursor cursor = {&stream};
    while (line_next(&cursor) && !text_starts_with(cursor.line.text, "Timestamp is ")) // a map
        for (size_t i = 0; i < COUNT_OF(hallmarks); i++)
            if (strcasestr(cursor.line.text, hallmarks[i]))
                return true;
    return false;
}

// The words around the name depend on the language of the tools, and so may the quotes.
static char *name_in_message(char *message)
{
    char *project = text_ends_with(message, "proj]") ? strrchr(message, '[') : NULL;
    if (project && project > message)
        project[-1] = '\0';
    char *decorated = strstr(message, "\" (");
    char *start = decorated ? decorated + 2 : strpbrk(message, "'\"");
    char *end = start ? strrchr(start + 1, decorated ? ')' : *start) : NULL;
    if (!end)
        return message + strspn(message, " :");
    *end = '\0';
    return start + 1;
}

static bool names_another_order(const struct log_reader *reader, const char *origin)
{
    const char *ending = strcasestr(origin, ORDER_FILE_SUFFIX);
    if (!ending || !reader->order_name || !strcasestr(reader->order_name, ORDER_FILE_SUFFIX))
        return false;
    const char *own = strcasestr(origin, reader->order_name);
    return !own || (own > origin && !strchr("\\/>@'\" \t", own[-1]));
}

static bool is_listed(struct log_reader *reader, const char *name)
{
    return !reader->listed || shgeti(reader->listed, name) >= 0 ||
           (*name == '_' && shgeti(reader->listed, name + 1) >= 0);
}

static void add_warning(struct log_reader *reader, char ***list, const char *name, bool is_own)
{
    AUTO_FREE char *key = text_format("%d %d %s", is_own, list == &reader->log->absent, name);
    if (shgeti(reader->seen, key) >= 0)
        return;
    name_map_add(&reader->seen, arena_strdup(&reader->keys, key));
    if (is_own)
        arrput(*list, must_strdup(name));
    else
        reader->log->other_count++;
}

// Such a log has no warning about any one function, and would pass for a good one.
static bool shows_order_unused(const struct log_reader *reader, const char *line)
{
    const char *ignored = strstr(line, "LNK4075");
    if (ignored) // "ignoring '/ORDER' due to", in any language
        return text_starts_with(strchrnul(ignored, '/'), "/ORDER");
    const char *unread = strstr(line, "LNK1104") ?: strstr(line, "error: could not open ");
    return unread && strcasestr(unread, reader->order_name ?: ORDER_FILE_SUFFIX) &&
           !names_another_order(reader, unread);
}

static void read_line(struct log_reader *reader, char *line)
{
    static const char lld_words[] = "missing symbol: ";
    char *absent = strstr(line, "LNK4037"), *code = absent ? absent : strstr(line, "LNK4065");
    if (!code || code == line)
        return;
    char ***list = absent ? &reader->log->absent : &reader->log->not_comdat;
    char *message = code + strlen("LNK4037"), *lld_name = strstr(line, lld_words);
    code[-1] = '\0';
    if (lld_name && lld_name < code) {
        lld_name += strlen(lld_words);
        lld_name[strcspn(lld_name, " ")] = '\0';
        add_warning(reader, list, lld_name, is_listed(reader, lld_name));
    } else if (message[strspn(message, " ")] == ':') {
        add_warning(reader, list, name_in_message(message), !names_another_order(reader, line));
    }
}

struct error *link_log_read(const char *path, const char *order_path,
                            const struct order_file *order, struct link_log *out)
{
    CLEANUP(log_reader)
    struct log_reader reader = {order_path ? windows_path_name(order_path) : NULL, .log = out};
    for (size_t i = 0; order && i < arrlenu(order->names); i++)
        name_map_add(&reader.listed, order->names[i]);
    CLEANUP(stream) struct stream stream = {0};
    TRY(stream_open(path, &stream));
    struct line_cursor cursor = {&stream};
    while (line_next(&cursor)) {
        if (shows_order_unused(&reader, cursor.line.text))
            return error_hint(error_new("%s shows that the linker did not use the order file: %s",
                                        path, cursor.line.text),
                              "put that right, and link again");
        read_line(&reader, cursor.line.text);
    }
    return error_hint(line_cursor_fault(&cursor), "name a file with what the linker printed");
}

void link_log_cleanup(struct link_log *log)
{
    strings_cleanup(&log->absent);
    strings_cleanup(&log->not_comdat);
}
