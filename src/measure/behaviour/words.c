#include "measure/behaviour/words.h"

#include "base/array.h"
#include "measure/behaviour/reading.h"

#include <ctype.h>
#include <xxhash.h>

bool span_equal(struct span a, struct span b)
{
    return a.length == b.length && !memcmp(a.text, b.text, a.length);
}

static bool is_digit(char c)
{
    return isdigit((unsigned char)c);
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

bool span_is_number(struct span word)
{
    return is_digit(word.text[word.length > 1 && word.text[0] == '-']);
}

static const char *end_of_word(const char *start, bool follows_word)
{
    const char *at = start + (*start == '-' && !follows_word && is_digit(start[1]));
    if (!is_in_word(*at))
        return start + 1;
    struct reading reading;
    const char *number_end = is_digit(*at) ? reading_scan(start, &reading) : start;
    while (is_in_word(*at) || (*at == '.' && is_digit(at[-1]) && is_digit(at[1])))
        at++;
    return MAX(at, number_end);
}

void line_words(struct span line, struct span **words)
{
    ARRAY_CLEAR(*words);
    for (const char *at = line.text, *end = at + line.length, *next; at < end; at = next) {
        next = end_of_word(at, at > line.text && is_in_word(at[-1]));
        if (!isspace((unsigned char)*at))
            arrput(*words, ((struct span){at, (size_t)(next - at)}));
    }
}

static uint64_t shape_of(const struct span *words)
{
    uint64_t shape = 0;
    EACH (word, words) {
        size_t at = 0;
        while (at < word->length && !is_digit(word->text[at]))
            at++;
        shape = XXH3_64bits_withSeed(word->text, at < word->length ? 0 : at, shape);
    }
    return shape;
}

static bool is_ignored(struct span line, const regex_t *const *ignored)
{
    AUTO_FREE char *text = ignored ? must_strndup(line.text, line.length) : NULL;
    EACH (pattern, ignored)
        if (regexec(*pattern, text, 0, NULL, 0) == 0)
            return true;
    return false;
}

struct output_line *output_lines(const struct content *content, const regex_t *const *ignored,
                                 bool only_ended)
{
    struct output_line *lines = NULL;
    AUTO_ARRAY struct span *words = NULL;
    size_t number = 0;
    for (const char *at = content_text(content); *at;) {
        struct span line = {at, strcspn(at, "\n")};
        bool is_ended = at[line.length];
        at += line.length + is_ended;
        number++;
        if ((only_ended && !is_ended) || is_ignored(line, ignored))
            continue;
        line_words(line, &words);
        arrput(lines, ((struct output_line){line, number, shape_of(words)}));
    }
    return lines;
}
