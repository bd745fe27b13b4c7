// Folded stacks, as flame graphs take them: "main;draw;blend 42", from the outermost function on.
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"

#include <string.h>

// Names have blanks of their own, so the count is the last word.
static bool split_off_count(char *text, uint64_t *count)
{
    char *word = text + strlen(text);
    while (word > text && !is_blank(word[-1]))
        word--;
    if (word == text || !parse_count(word, count))
        return false;
    *word = '\0';
    return !text_ends_with(trim_blanks(text), ";");
}

static bool is_folded_line(char *text)
{
    uint64_t count;
    return split_off_count(text, &count);
}

static bool recognises(const struct head *head)
{
    return head_is_mostly(head, is_folded_line);
}

// A frame can end in _[k] for the kernel, _[i] if it was inlined or _[j] if compiled at run time.
static uint32_t function_of_frame(struct import *import, char *name)
{
    size_t length = strlen(name);
    if (length > 4 && name[length - 1] == ']' && text_starts_with(name + length - 4, "_[")) {
        char kind = name[length - 2];
        name[length - 4] = '\0';
        if (kind == 'i')
            return NO_FUNCTION;
        const char *module = kind == 'k' ? "[kernel.kallsyms]" : "[unknown]";
        return import_other_code(import, import_module(import, module), name);
    }
    if (*name == '[' || text_starts_with(name, "0x"))
        return import_other_code(import, import_module(import, "[unknown]"), name);
    return import_elf_function(import, import_module(import, NULL), name);
}

static bool can_be_outermost(const struct profile *profile, const struct frame *frame)
{
    const struct function *symbol = &profile->functions[frame->function].symbol;
    return !symbol->is_orderable ||
           TEXT_IS_ANY(symbol->names[0], "_start", "__libc_start_main", "__libc_start_main_impl",
                       "__libc_start_call_main", "__libc_init", "main", "start", "clone", "clone3",
                       "__clone", "__clone3", "start_thread", "thread_start", "__start_thread");
}

// Most scripts put the process's name first, and nothing marks it but that stacks start under it.
static bool starts_with_processes(const struct profile *profile)
{
    EACH (frame, profile->frames) {
        const struct frame *outer =
            frame->caller == NO_FRAME ? NULL : &profile->frames[frame->caller];
        if (outer && outer->caller == NO_FRAME && !can_be_outermost(profile, outer) &&
            can_be_outermost(profile, frame))
            return true;
    }
    return false;
}

static void disown_processes(struct profile *profile)
{
    AUTO_FREE bool *is_code = must_calloc(arrlenu(profile->functions), sizeof *is_code);
    EACH (frame, profile->frames)
        is_code[frame->function] |= frame->caller != NO_FRAME || can_be_outermost(profile, frame);
    EACH (function, profile->functions)
        function->symbol.is_orderable &= is_code[function - profile->functions];
}

static struct error *read_stacks(struct import *import)
{
    AUTO_ARRAY uint32_t *stack = NULL;
    while (line_next(&import->lines)) {
        char *rest = import->lines.line.text;
        uint64_t count;
        if (*rest == '#')
            continue;
        if (!split_off_count(rest, &count)) {
            import_skip_line(import);
            continue;
        }
        if (!count)
            continue;
        ARRAY_CLEAR(stack);
        for (char *name; (name = strsep(&rest, ";"));) {
            name = trim_blanks(name);
            uint32_t function = *name ? function_of_frame(import, name) : NO_FUNCTION;
            if (function != NO_FUNCTION)
                arrput(stack, function);
        }
        import_sample(import, (struct stack_sample){import_stack(import, stack, false),
                                                    .count = count, .weight = count});
    }
    if (starts_with_processes(import->profile))
        disown_processes(import->profile);
    return NULL;
}

const struct importer importer_folded = {"folded stacks", recognises, read_stacks};
