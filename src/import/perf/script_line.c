#include "import/perf/script_line.h"

#include "base/array.h"
#include "base/text.h"
#include "import/formats/fields.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"

enum {
    NAME_WIDTH = 16,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
    TAB_WIDTH = 8,
};

static char *digits_before(const char *start, char *end)
{
    while (end > start && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

char *script_find_time(char *text)
{
    for (char *colon = text; (colon = strchr(colon, ':')); colon++) {
        char *fraction = digits_before(text, colon);
        if ((colon[1] && !is_blank(colon[1])) || fraction == colon || fraction == text ||
            fraction[-1] != '.')
            continue;
        char *seconds = digits_before(text, fraction - 1);
        if (seconds < fraction - 1 && (seconds == text || is_blank(seconds[-1])))
            return seconds;
    }
    return NULL;
}

static uint64_t nanoseconds_of(const char *time)
{
    char *at;
    uint64_t ns = strtoull(time, &at, 10);
    for (int place = 0; place < 9; place++)
        ns = ns * 10 + (isdigit((unsigned char)at[1]) ? (uint64_t)(*++at - '0') : 0);
    return ns;
}

// The last number before `limit`, but for the CPU's in brackets, is `tid` or `pid/tid`. The
// thread's name, which can have blanks, comes before it.
static void parse_thread(char *text, char *limit, struct sample_line *out)
{
    for (char *end = limit; end > text; end--) {
        char *start = digits_before(text, end);
        if (start < end && (!*end || is_blank(*end)) &&
            (start == text || strchr(" \t/", start[-1]))) {
            out->thread = (uint32_t)strtoul(start, NULL, 10);
            *(start > text && start[-1] == '/' ? digits_before(text, start - 1) : start) = '\0';
            out->thread_name = trim_blanks(text);
            return;
        }
        end = MAX(start, text + 1);
    }
}

static size_t word_length(const char *text)
{
    return strcspn(text, " \t");
}

static char *next_word(const char *word)
{
    return skip_blanks(word + word_length(word));
}

static bool is_word_of(const char *word, const char *characters)
{
    return *word && strspn(word, characters) == word_length(word);
}

// With the blanks before it, of which the line's first word had `indent`.
static size_t padded_length(const char *text, const char *word, size_t indent)
{
    const char *start = word;
    while (start > text && is_blank(start[-1]))
        start--;
    return (word == text ? indent : (size_t)(word - start)) + word_length(word);
}

bool script_starts_with_address(const char *text)
{
    return is_word_of(text, HEX_DIGITS);
}

// Data addresses and weights look the same, but come earlier, and physical ones have no symbol. A
// program called `dd` looks the same too, but has a number or an event next.
static char *find_frame(char *text, size_t indent)
{
    char *found = NULL;
    for (char *word = text; *word; word = next_word(word)) {
        if (!is_word_of(word, HEX_DIGITS) || padded_length(text, word, indent) < ADDRESS_WIDTH)
            continue;
        const char *next = next_word(word);
        if (*next && !isdigit((unsigned char)*next) && next[word_length(next) - 1] != ':' &&
            !(*next == '[' && isdigit((unsigned char)next[1])))
            found = word;
    }
    return found;
}

// A period and an address can both be all digits, and an event may or may not part them.
static bool is_period(const char *text, const char *word)
{
    if (!is_word_of(word, DIGITS))
        return false;
    const char *next = next_word(word);
    if (*next && next[word_length(next) - 1] == ':')
        return true;
    size_t length = padded_length(text, word, 0);
    return length < ADDRESS_WIDTH &&
           (length >= PERIOD_WIDTH || !*next ||
            (script_starts_with_address(next) && *next_word(next) != '('));
}

static void take_event(char *rest, struct sample_line *out)
{
    size_t length = word_length(rest);
    if (length && rest[length - 1] == ':') {
        char *event = take_word(&rest);
        event[length - 1] = '\0';
        out->event = event;
    }
    out->rest = rest;
}

static void parse_timed(char *text, char *time, struct sample_line *out)
{
    char *rest = next_word(time);
    out->time_ns = nanoseconds_of(time);
    if (is_period(time, rest))
        out->has_period = parse_number(take_word(&rest), 10, &out->period);
    take_event(rest, out);
    parse_thread(text, time, out);
}

static bool ends_in_colon(const char *word)
{
    return word[word_length(word) - 1] == ':';
}

// A thread's name can have such a word too, but then the event follows.
static bool is_event(const char *text, const char *word, const char *frame)
{
    bool may_be_in_name = word + word_length(word) - text < NAME_WIDTH;
    for (const char *later = next_word(word); may_be_in_name && *later && later != frame;
         later = next_word(later))
        if (ends_in_colon(later))
            return false;
    return ends_in_colon(word);
}

// What comes before the event, or else the frame, ends in a period or a thread's id.
static void parse_untimed(struct line line, struct sample_line *out)
{
    char *text = line.text, *frame = find_frame(text, line.indent), *rest = text;
    char *last = NULL, *before_last = NULL;
    for (; *rest && rest != frame && !is_event(text, rest, frame); rest = next_word(rest)) {
        before_last = last;
        last = rest;
    }
    if (last && is_word_of(last, DIGITS)) {
        size_t length = padded_length(text, last, line.indent);
        out->has_period =
            (length >= PERIOD_WIDTH && (before_last || length != NAME_WIDTH)) ||
            (before_last && (is_word_of(before_last, "[]" DIGITS) && *before_last == '['));
        out->period = out->has_period ? strtoull(last, NULL, 10) : 1;
    }
    char *limit = out->has_period ? last : rest;
    take_event(rest, out);
    parse_thread(text, limit > text && *limit ? limit - 1 : limit, out);
}

struct sample_line script_parse_sample(struct line line)
{
    struct sample_line sample = {.period = 1, .event = ""};
    char *time = script_find_time(line.text);
    if (time)
        parse_timed(line.text, time, &sample);
    else
        parse_untimed(line, &sample);
    return sample;
}

// Names and paths both have brackets of their own.
static char *split_off_module(char *text)
{
    char *end = text + strlen(text);
    if (end == text || end[-1] != ')')
        return NULL;
    int depth = 0;
    for (char *at = end - 1; at >= text; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth > 0)
            continue;
        if (at > text && !is_blank(at[-1]))
            return NULL;
        *at = end[-1] = '\0';
        return at + 1;
    }
    return NULL;
}

static void cut_off(char *text, const char *ending)
{
    if (text_ends_with(text, ending))
        text[strlen(text) - strlen(ending)] = '\0';
}

// Whether a word starts the fields that come after a frame.
static bool starts_tail(const char *word)
{
    static const char *const starts[] = {"ilen:", "insn:", "ABI:", "IPC:", "0x"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(word, starts[i]))
            return true;
    size_t length = word_length(word); // of a branch: from/to/P/-/-/cycles
    return memmem(word, length, "/-/-/", strlen("/-/-/"));
}

// Page sizes and physical addresses have no such mark, but follow the module.
static void cut_off_tail(char *symbol)
{
    for (char *word = next_word(symbol); *word; word = next_word(word))
        if (starts_tail(word))
            *word = '\0';
    char *end = strrchr(trim_blanks(symbol), ')');
    if (end && is_blank(end[1]) && (strstr(symbol, " (/") || strstr(symbol, " ([")) &&
        !end[1 + strspn(end + 1, " \tKMGN/A" HEX_DIGITS)])
        end[1] = '\0';
}

bool script_parse_frame(char *text, struct frame_line *out)
{
    if (!script_starts_with_address(text))
        return false;
    out->address = strtoull(take_word(&text), NULL, 16);
    out->module = split_off_module(text);
    if (out->module)
        cut_off(out->module, " (deleted)");
    if (out->module && !*out->module)
        out->module = NULL;
    out->symbol = trim_blanks(text);
    char *offset = strrchr(out->symbol, '+');
    if (offset && text_starts_with(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
        *offset = '\0';
    return true;
}

bool script_parse_own_frame(char *rest, struct frame_line *out)
{
    char *frame = find_frame(rest, 0) ?: rest;
    if (!script_starts_with_address(frame))
        return false;
    cut_off_tail(next_word(frame));
    return script_parse_frame(frame, out);
}

bool script_is_stack_line(struct line line)
{
    return script_starts_with_address(line.text) &&
           (line.is_tabbed || line.indent + word_length(line.text) == TAB_WIDTH + ADDRESS_WIDTH);
}

bool script_has_own_frame(struct line line)
{
    return find_frame(line.text, line.indent);
}

// From -F srcline: "game.c:42", or "libc.so.6[271d0]" for want of debug information.
static bool is_source_line(const char *text)
{
    const char *colon = strrchr(text, ':'), *bracket = strrchr(text, '[');
    size_t digits = colon ? strspn(colon + 1, DIGITS) : 0;
    if (digits && TEXT_IS_ANY(colon + 1 + digits, "", " (inlined)"))
        return true;
    digits = bracket ? strspn(bracket + 1, HEX_DIGITS) : 0;
    return digits && TEXT_IS_ANY(bracket + 1 + digits, "]", "] (inlined)");
}

bool script_is_remark(const char *text)
{
    return is_source_line(text) || starts_tail(text) || *text == '|' ||
           (!text[strspn(text, " \tKMGN/A" DIGITS)] && strpbrk(text, "KMGN"));
}

bool script_is_data_address(struct line line)
{
    const char *next = next_word(line.text);
    return !line.is_tabbed && script_starts_with_address(line.text) &&
           line.indent + word_length(line.text) == ADDRESS_WIDTH &&
           (!*next || script_is_remark(next));
}
