#include "base/lines.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"

#include <iconv.h>
#include <string.h>

static const char utf8_mark[] = "\xef\xbb\xbf";

// Without a mark, the zero half of a first ASCII character gives UTF-16 away.
static const char *wide_encoding(const uint8_t *bytes, size_t size)
{
    if (size < 2)
        return NULL;
    if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return NULL;
}

static bool convert_to_utf8(const char *encoding, uint8_t **bytes)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    size_t left = arrlenu(*bytes), room = left / 2 * 3;
    uint8_t *utf8 = NULL;
    arrsetlen(utf8, room + 1);
    char *in = (char *)*bytes, *out = (char *)utf8;
    bool converted = iconv(converter, &in, &left, &out, &room) != (size_t)-1;
    iconv_close(converter);
    *out = '\0';
    size_t size = (size_t)(out - (char *)utf8);
    arrsetlen(utf8, size);
    arrfree(*bytes);
    *bytes = utf8;
    return converted;
}

struct error *text_file_read(const char *path, size_t most_bytes, uint8_t **out)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    TRY(file_read(path, most_bytes, &bytes));
    const char *encoding = wide_encoding(bytes, arrlenu(bytes));
    if ((encoding && !convert_to_utf8(encoding, &bytes)) || strlen((char *)bytes) != arrlenu(bytes))
        return error_hint(error_new("%s is not a text file", path),
                          "check that this is the file you meant");
    if (text_starts_with((char *)bytes, utf8_mark))
        memset(bytes, ' ', strlen(utf8_mark));
    *out = TAKE(bytes);
    return NULL;
}

// How many bytes of blank space end the text, or start it. Pasted text has no-break spaces, and
// files joined end to end have byte order marks inside.
static size_t blank_at(const char *start, const char *end, bool at_end)
{
    static const char *const blanks[] = {" ", "\t", "\v", "\f", "\x1a", "\xc2\xa0", utf8_mark};
    for (size_t i = 0; i < COUNT_OF(blanks); i++) {
        size_t size = strlen(blanks[i]);
        if ((size_t)(end - start) >= size && !memcmp(at_end ? end - size : start, blanks[i], size))
            return size;
    }
    return 0;
}

static char *trim(char *start, char *end)
{
    for (size_t size; (size = blank_at(start, end, false));)
        start += size;
    for (size_t size; (size = blank_at(start, end, true));)
        end -= size;
    *end = '\0';
    return start;
}

struct error *lines_read(const char *path, size_t most_bytes, struct lines *out)
{
    TRY(text_file_read(path, most_bytes, &out->bytes));
    char *at = (char *)out->bytes;
    for (size_t number = 1; *at; number++) {
        char *end = at + strcspn(at, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        struct line line = {.text = trim(at, end), .number = number};
        if (*line.text)
            arrput(out->items, line);
        at = next;
    }
    return NULL;
}

void lines_cleanup(struct lines *lines)
{
    arrfree(lines->items);
    arrfree(lines->bytes);
}
