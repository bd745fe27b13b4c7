// Valgrind's callgrind format: exact calls, and each function's own cost in its first event.
//
//   ob=(1) /opt/game     names the module; "(1)" alone does from then on
//   fn=(2) main
//   12 40                a position, and the cost there
//   cfn=(3) draw
//   calls=7 30
//   13 9000              the cost of those calls, which is not main's own
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"

#include <ctype.h>
#include <string.h>

struct numbered_name {
    uint64_t key;
    const char *value;
};

struct place {
    const char *module, *function;
    uint64_t unknown_module; // a number that has no name yet, plus 1
};

// Some files name a callee's module only further on.
struct waiting_call {
    struct call_count call;
    struct place callee;
};

struct parser {
    struct import *import;
    struct arena arena;
    struct numbered_name *modules, *functions;
    size_t position_count;
    struct place own, callee;
    struct waiting_call *waiting; // array
    uint32_t own_frame;           // NO_FRAME until the function has a cost
    bool is_after_call, awaits_totals;
};

static void parser_cleanup(struct parser *parser)
{
    arena_cleanup(&parser->arena);
    hmfree(parser->modules);
    hmfree(parser->functions);
    arrfree(parser->waiting);
}

// NULL for a number that no line has given a name.
static const char *resolve(struct parser *parser, struct numbered_name **names, char *text)
{
    text = skip_blanks(text);
    if (*text != '(' || !isdigit((unsigned char)text[1]))
        return arena_strdup(&parser->arena, text);
    uint64_t number = strtoull(text + 1, &text, 10);
    text = skip_blanks(text + (*text == ')'));
    if (*text)
        hmput(*names, number, arena_strdup(&parser->arena, text));
    return hmget(*names, number);
}

// Callgrind tells depths of recursion apart as f'2, and callers as f'main. Rust has 'a of its own.
static void drop_context(char *name)
{
    char *mark = find_outside_brackets(name, '\'');
    if (mark)
        *mark = '\0';
}

static uint32_t function_at(struct parser *parser, struct place place)
{
    struct import *import = parser->import;
    bool is_nowhere = place.module && text_equal(place.module, "???");
    uint32_t module = import_module(import, is_nowhere ? "[unknown]" : place.module);
    if (!place.function || TEXT_IS_ANY(place.function, "", "???"))
        return import_other_code(import, module, NULL);
    AUTO_FREE char *name = must_strdup(place.function);
    drop_context(name);
    if (text_starts_with(name, "0x") || text_equal(name, "(below main)"))
        return import_other_code(import, module, name);
    return import_elf_function(import, module, name);
}

static bool parse_cost(const char *word, uint64_t *out)
{
    const char *hex = text_after(word, "0x");
    return hex ? parse_number(hex, 16, out) : parse_number(word, 10, out);
}

static bool read_costs(struct parser *parser, char *rest)
{
    bool is_of_call = parser->is_after_call;
    parser->is_after_call = false;
    for (size_t i = 0; i < parser->position_count; i++)
        take_word(&rest);
    uint64_t cost = 0;
    if (*rest && !parse_cost(take_word(&rest), &cost))
        return false;
    if (is_of_call || !cost)
        return true;
    struct import *import = parser->import;
    if (parser->own_frame == NO_FRAME) {
        struct frame frame = {function_at(parser, parser->own), NO_FRAME};
        parser->own_frame = stack_sums_frame(&import->stacks, frame);
    }
    import_sample(import, (struct stack_sample){parser->own_frame, .count = cost, .weight = cost});
    return true;
}

static void add_call(struct parser *parser, struct call_count call, struct place callee)
{
    if (callee.unknown_module) {
        const char *module = hmget(parser->modules, callee.unknown_module - 1);
        callee.module = module ? module : "???";
    }
    call.callee = function_at(parser, callee);
    import_call(parser->import, call);
}

static bool read_calls(struct parser *parser, char *rest)
{
    struct place callee = parser->callee;
    parser->callee = (struct place){.function = callee.function};
    parser->is_after_call = true;
    struct call_count call = {0};
    if (!parse_cost(take_word(&rest), &call.count))
        return false;
    callee.module = callee.module ? callee.module : parser->own.module;
    call.caller = function_at(parser, parser->own);
    if (callee.unknown_module)
        arrput(parser->waiting, ((struct waiting_call){call, callee}));
    else
        add_call(parser, call, callee);
    return true;
}

static bool read_assignment(struct parser *parser, const char *key, char *value)
{
    if (text_equal(key, "calls"))
        return read_calls(parser, value);
    struct place *place = *key == 'c' ? &parser->callee : &parser->own;
    if (TEXT_IS_ANY(key, "ob", "fn"))
        parser->own_frame = NO_FRAME;
    if (TEXT_IS_ANY(key, "ob", "cob")) {
        place->module = resolve(parser, &parser->modules, value);
        place->unknown_module = place->module ? 0 : strtoull(skip_blanks(value) + 1, NULL, 10) + 1;
    }
    if (TEXT_IS_ANY(key, "fn", "cfn"))
        return (place->function = resolve(parser, &parser->functions, value));
    if (text_equal(key, "jfn")) // a jump can be the first to name a function
        resolve(parser, &parser->functions, value);
    return true;
}

static void read_setting(struct parser *parser, const char *key, char *value)
{
    struct profile *profile = parser->import->profile;
    if (text_equal(key, "cmd")) {
        profile->program = arena_strdup(&profile->arena, skip_blanks(value));
        profile->has_arguments = true;
    }
    if (text_equal(key, "positions"))
        for (parser->position_count = 0; *take_word(&value);)
            parser->position_count++;
    // Valgrind's callgrind ends each part with its totals, which other writers need not do.
    if (text_equal(key, "creator"))
        parser->awaits_totals = text_starts_with(skip_blanks(value), "callgrind");
    if (text_equal(key, "totals"))
        parser->awaits_totals = false;
}

static bool read_line(struct parser *parser, struct line line)
{
    char *key = line.text, *mark = key + strspn(key, "abcdefghijklmnopqrstuvwxyz");
    if (line.is_unfinished && parser->awaits_totals && !text_starts_with(key, "totals:"))
        return false;
    if (mark == key)
        return *key == '#' || (strchr("0123456789+-*", *key) && read_costs(parser, key));
    char kind = *mark;
    *mark = '\0';
    if (kind == ':')
        read_setting(parser, key, mark + 1);
    return kind == ':' || (kind == '=' && read_assignment(parser, key, mark + 1));
}

static bool recognises(const struct head *head)
{
    EACH (line, head->lines)
        if (text_starts_with(line->text, "events: ") || text_equal(line->text, "version: 1") ||
            text_starts_with(line->text, "creator: callgrind"))
            return true;
    return false;
}

static struct error *read_profile(struct import *import)
{
    CLEANUP(parser) struct parser parser = {import, .position_count = 1, .own_frame = NO_FRAME};
    while (line_next(&import->lines))
        if (!read_line(&parser, import->lines.line))
            import_skip_line(import);
    EACH (waiting, parser.waiting)
        add_call(&parser, waiting->call, waiting->callee);
    if (parser.awaits_totals || parser.is_after_call)
        import_note_cut(import);
    return NULL;
}

const struct importer importer_callgrind = {"callgrind", recognises, read_profile};
