// The text of `perf script`, and of simpleperf's report_sample.py:
//
//   game 4242 [001] 1333.768765:  250000 cpu-clock:
//           44bee3 blend+0x13 (/opt/game)
//           4093d0 main+0x40 (/opt/game)
//
// Frames run from the innermost out. Without call stacks, the one frame ends the sample's own line.
// Only the time marks that line for sure: a program can be called `dd`, which reads as an address.
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdef"

struct sample_line {
    struct stack_sample sample;
    const char *event;
    char *rest;
    const char *thread_name; // or NULL
    bool has_period;
};

struct frame_line {
    uint64_t address;
    char *symbol, *module; // the second may be NULL
};

struct parser {
    struct import *import;
    bool has_sample, has_stack;
    struct stack_sample sample;
    char *own_frame; // array: the rest of the sample's line, for want of a stack
    uint32_t *stack; // array, the innermost first

    // A frame that names no module waits here, as the next line may say that it is inlined.
    struct frame_line held; // owns its symbol, which is NULL if there is none
    bool is_held_inlined;
};

static void parser_cleanup(struct parser *parser)
{
    arrfree(parser->own_frame);
    arrfree(parser->stack);
    free(parser->held.symbol);
}

static char *digits_before(const char *start, char *end)
{
    while (end > start && isdigit((unsigned char)end[-1]))
        end--;
    return end;
}

// The word that looks like "1333.768765:", or NULL.
static char *find_time(char *text)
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

// The last number before the time, but for the CPU's in brackets, is `tid` or `pid/tid`. The
// thread's name, which can have blanks, comes before it.
static void parse_thread(char *text, char *time, struct sample_line *out)
{
    for (char *end = time; end > text; end--) {
        char *start = digits_before(text, end);
        if (start < end && is_blank(*end) && start > text && strchr(" \t/", start[-1])) {
            out->sample.thread = (uint32_t)strtoul(start, NULL, 10);
            *(start[-1] == '/' ? digits_before(text, start - 1) : start) = '\0';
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

static bool starts_with_address(const char *text)
{
    size_t digits = strspn(text, HEX_DIGITS);
    return digits && is_blank(text[digits]);
}

// A period and an address can both be all digits, and an event may or may not part them.
static bool starts_with_period(const char *text)
{
    size_t digits = strspn(text, DIGITS);
    if (!digits || digits != word_length(text))
        return false;
    const char *next = skip_blanks(text + digits), *next_end = next + word_length(next);
    return !*next || next_end[-1] == ':' ||
           (starts_with_address(next) && *skip_blanks(next_end) != '(');
}

static bool parse_sample(char *text, struct sample_line *out)
{
    char *rest = find_time(text);
    if (!rest)
        return false;
    *out = (struct sample_line){{.count = 1, .weight = 1}, ""};
    parse_thread(text, rest, out);
    out->sample.time_ns = nanoseconds_of(take_word(&rest));
    if (starts_with_period(rest))
        out->has_period = parse_number(take_word(&rest), 10, &out->sample.weight);
    size_t length = word_length(rest);
    if (length && rest[length - 1] == ':') {
        char *event = take_word(&rest);
        event[length - 1] = '\0';
        out->event = event;
    }
    out->rest = rest;
    return true;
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

static bool parse_frame(char *text, struct frame_line *out)
{
    if (!starts_with_address(text))
        return false;
    out->address = strtoull(take_word(&text), NULL, 16);
    char *branches = strstr(text, ") 0x"); // from -F brstack
    if (branches)
        branches[1] = '\0';
    out->module = split_off_module(text);
    if (out->module)
        cut_off(out->module, " (deleted)");
    out->symbol = trim_blanks(text);
    char *offset = strrchr(out->symbol, '+');
    if (offset && text_starts_with(offset, "+0x") && !offset[3 + strspn(offset + 3, HEX_DIGITS)])
        *offset = '\0';
    return true;
}

static void add_frame(struct parser *parser, struct frame_line frame)
{
    struct import *import = parser->import;
    uint32_t module = import_module(import, frame.module);
    bool is_unknown = !*frame.symbol || TEXT_IS_ANY(frame.symbol, "[unknown]", "unknown") ||
                      strstr(frame.symbol, "[+"); // simpleperf: libfoo.so[+1a2b]
    arrput(parser->stack, is_unknown ? import_other_code(import, module, NULL)
                                     : import_elf_function(import, module, frame.symbol));
}

// An inlined frame's code is in the frame that follows at the same address. There is none if the
// debug information has another name for a function, as for a clone, and so no module is known.
static void release_frame(struct parser *parser, const struct frame_line *next)
{
    struct import *import = parser->import;
    if (!parser->held.symbol)
        return;
    if (!parser->is_held_inlined)
        add_frame(parser, parser->held);
    else if (!next || next->address != parser->held.address)
        arrput(parser->stack,
               import_other_code(import, import_module(import, "[unknown]"), parser->held.symbol));
    free(TAKE(parser->held.symbol));
}

static void take_frame(struct parser *parser, struct frame_line frame)
{
    release_frame(parser, &frame);
    parser->is_held_inlined = frame.module && text_equal(frame.module, "inlined");
    if (frame.module && !parser->is_held_inlined)
        add_frame(parser, frame);
    else
        parser->held = (struct frame_line){frame.address, must_strdup(frame.symbol)};
}

// A cut can also fall just after brackets in the module's own path.
static bool is_cut(const struct parser *parser, struct frame_line frame)
{
    return parser->import->lines.line.is_unfinished &&
           (!frame.module || strstr(frame.symbol, " (/"));
}

static bool take_own_frame(struct parser *parser)
{
    struct frame_line frame;
    if (!parse_frame(parser->own_frame, &frame) || is_cut(parser, frame))
        return false;
    add_frame(parser, frame);
    return true;
}

static void end_sample(struct parser *parser, bool is_last)
{
    if (!parser->has_sample)
        return;
    parser->has_sample = false;
    release_frame(parser, NULL);
    if (!parser->has_stack && !take_own_frame(parser) && is_last) {
        import_note_cut(parser->import);
        return;
    }
    parser->sample.frame = import_stack(parser->import, parser->stack, true);
    import_sample(parser->import, parser->sample);
}

static void begin_sample(struct parser *parser, const struct sample_line *line)
{
    bool is_side_band = text_starts_with(line->event, "PERF_RECORD_") ||
                        text_starts_with(line->rest, "PERF_RECORD_");
    bool lacks_event = !*line->event && parser->import->lines.line.is_unfinished;
    parser->has_sample =
        !is_side_band &&
        (lacks_event || import_wants_event(parser->import, line->event, line->has_period));
    parser->has_stack = false;
    parser->sample = line->sample;
    if (line->thread_name)
        profile_name_thread(parser->import->profile, line->sample.thread, line->thread_name);
    ARRAY_CLEAR(parser->stack);
    ARRAY_CLEAR(parser->own_frame);
    write_string((uint8_t **)&parser->own_frame, line->rest);
}

// From -F srcline: "game.c:42", or "libc.so.6[271d0]" for want of debug information.
static bool is_source_line(char *text)
{
    const char *colon = strrchr(text, ':'), *bracket = strrchr(text, '[');
    size_t digits = colon ? strspn(colon + 1, DIGITS) : 0;
    if (digits && TEXT_IS_ANY(colon + 1 + digits, "", " (inlined)"))
        return true;
    digits = bracket ? strspn(bracket + 1, HEX_DIGITS) : 0;
    return digits && TEXT_IS_ANY(bracket + 1 + digits, "]", "] (inlined)");
}

static void read_line(struct parser *parser, struct line line)
{
    struct sample_line sample;
    struct frame_line frame;
    if (parse_sample(line.text, &sample)) {
        end_sample(parser, false);
        begin_sample(parser, &sample);
    } else if (!parse_frame(line.text, &frame)) {
        if (line.is_unfinished || !is_source_line(line.text))
            import_skip_line(parser->import);
        parser->is_held_inlined |= text_ends_with(line.text, " (inlined)");
    } else if (is_cut(parser, frame)) {
        import_note_cut(parser->import);
    } else if (parser->has_sample) {
        parser->has_stack = true;
        take_frame(parser, frame);
    }
}

static bool is_perf_line(char *text)
{
    return find_time(text) || starts_with_address(text) || is_source_line(text);
}

static bool recognises(const struct head *head)
{
    EACH (line, head->lines)
        if (find_time(line->text))
            return head_is_mostly(head, is_perf_line);
    return false;
}

static struct error *read_samples(struct import *import)
{
    CLEANUP(parser) struct parser parser = {import};
    while (line_next(&import->lines))
        if (*import->lines.line.text != '#')
            read_line(&parser, import->lines.line);
    end_sample(&parser, true);
    return NULL;
}

const struct importer importer_perf_script = {"perf script", recognises, read_samples};
