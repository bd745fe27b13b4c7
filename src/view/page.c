// There is no bundler. Each module becomes a data: URL, and an import map finds it by its name.
#include "view/page.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/text.h"

#include <string.h>

enum {
    PENDING_BYTES = 1 << 20
};

static void append_escaped(uint8_t **out, const char *text)
{
    for (; *text; text++) {
        unsigned char c = (unsigned char)*text;
        char escape[4];
        if (c < ' ' || c >= 0x7f || strchr("\"#%<\\?", c))
            write_bytes(out, escape, (size_t)snprintf(escape, sizeof escape, "%%%02x", c));
        else
            arrput(*out, c);
    }
}

static void append_module(uint8_t **out, const struct web_file *file)
{
    AUTO_FREE char *key =
        text_format("\"huddle/%s\":\"data:text/javascript;charset=utf-8,", file->name);
    put_raw(out, key);
    AUTO_FREE char *end = text_format("%s//# sourceURL=%s", file->text, file->name);
    append_escaped(out, end);
    put_raw(out, "\",");
}

static void append_code(uint8_t **out)
{
    put_raw(out, "<style>\n");
    for (const struct web_file *file = web_files; file->name; file++)
        if (text_ends_with(file->name, ".css"))
            put_raw(out, file->text);
    put_raw(out, "</style>\n<script type=\"importmap\">{\"imports\":{");
    for (const struct web_file *file = web_files; file->name; file++)
        if (text_ends_with(file->name, ".js"))
            append_module(out, file);
    put_close(out, '}');
    put_raw(out, "}</script>\n");
}

// Gives what follows the place for answers.
static const char *append_start(uint8_t **out)
{
    static const char mark[] = "<!-- styles, modules and answers -->";
    const struct web_file *frame = web_files;
    while (!text_equal(frame->name, "index.html"))
        frame++;
    const char *place = strstr(frame->text, mark);
    write_bytes(out, frame->text, (size_t)(place - frame->text));
    append_code(out);
    return place + strlen(mark);
}

void page_write(uint8_t **out)
{
    put_raw(out, append_start(out));
}

static struct error *flush(struct atomic_file *file, uint8_t **pending)
{
    TRY(atomic_file_write(file, *pending, arrlenu(*pending)));
    ARRAY_CLEAR(*pending);
    return NULL;
}

// With no "<" in it, no name can end the element.
static struct error *save_answer(const struct route *route, const struct viewer *viewer,
                                 struct atomic_file *file, uint8_t **pending)
{
    AUTO_ARRAY uint8_t *answer = NULL;
    TRY(route_answer(route, viewer, "", &answer));
    write_line(pending, "<script type=\"application/json\" id=\"answer-%s\">", route->name);
    EACH (byte, answer) {
        if (*byte == '<')
            put_raw(pending, "\\u003c");
        else
            arrput(*pending, *byte);
        if (arrlen(*pending) >= PENDING_BYTES)
            TRY(flush(file, pending));
    }
    put_raw(pending, "</script>\n");
    return NULL;
}

struct error *page_save(const struct viewer *viewer, const char *path)
{
    struct viewer standalone = *viewer;
    standalone.is_standalone = true;
    if (viewer->index)
        index_wait(viewer->index);
    CLEANUP(atomic_file) struct atomic_file file = {0};
    TRY(atomic_file_begin(path, &file));
    AUTO_ARRAY uint8_t *pending = NULL;
    const char *end = append_start(&pending);
    for (const struct route *const *route = routes; *route; route++)
        if ((*route)->is_in_page)
            TRY(save_answer(*route, &standalone, &file, &pending));
    put_raw(&pending, end);
    TRY(flush(&file, &pending));
    return atomic_file_commit(&file);
}
