// The traces of an LLVM temporal profile, as `llvm-profdata merge --text` writes it:
//
//   :temporal_prof_traces
//   2                        how many follow
//   2                        of how many they are a sample
//   1                        a weight, which one early version lacks
//   main,game.c;load,draw,   a trace
#include "base/terminal.h"
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/importer.h"

#include <string.h>

enum {
    LLVM_DEFAULT_MOST_NAMES = 10000
};

static char *next_line(struct import *import)
{
    while (line_next(&import->lines))
        if (*import->lines.line.text != '#')
            return import->lines.line.text;
    return NULL;
}

static bool next_number(struct import *import, uint64_t *out)
{
    const char *text = next_line(import);
    return text && parse_number(text, 10, out);
}

// A static is `file.c;name`, or in older profiles `file.c:name`. Objective-C has colons of its own.
static uint32_t function_named(struct import *import, char *name)
{
    uint32_t module = import_module(import, NULL);
    char *mark = strrchr(name, ';');
    if (!mark)
        mark = memrchr(name, ':', strcspn(name, "["));
    if (!mark || !mark[1])
        return import_function(import, module, name);
    *mark = '\0';
    return import_static(import, module, name, mark + 1);
}

// Returns how many names it has.
static size_t read_trace(struct import *import, char *rest, uint64_t weight)
{
    AUTO_ARRAY uint32_t *functions = NULL;
    for (char *name; (name = strsep(&rest, ","));) {
        name = trim_blanks(name);
        if (!rest && *name && import->lines.line.is_unfinished)
            import_note_cut(import); // counters should follow, so this name may be half of one
        else if (*name)
            arrput(functions, function_named(import, name));
    }
    import_run(import, functions, weight);
    return arrlenu(functions);
}

static void read_traces(struct import *import)
{
    char *text;
    uint64_t left = 1, seen, weight = 1;
    bool is_whole = next_number(import, &left) && next_number(import, &seen), was_limited = false;
    while (is_whole && left > 0 && (text = next_line(import))) {
        if (parse_number(text, 10, &weight))
            continue;
        was_limited |= read_trace(import, text, weight) == LLVM_DEFAULT_MOST_NAMES;
        weight = 1;
        left--;
    }
    if (left > 0)
        import_note_cut(import);
    if (was_limited)
        warn_of(error_hint(error_new("llvm-profdata cut a trace of %s at its default of 10,000 "
                                     "functions",
                                     import->path),
                           "merge again with --temporal-profile-max-trace-length=10000000"));
}

// Profiles that were joined end to end have their traces between the counters.
static struct error *read_profile(struct import *import)
{
    bool has_traces = false, has_counters = false;
    for (const char *text; (text = next_line(import));) {
        has_counters |= *text != ':';
        if (text_equal(text, ":temporal_prof_traces")) {
            has_traces = true;
            read_traces(import);
        }
    }
    if (!has_traces && has_counters)
        return error_hint(error_new("%s is an LLVM profile without temporal traces", import->path),
                          "build with -ftemporal-profile, or before LLVM 20 with "
                          "-fprofile-generate -mllvm -pgo-temporal-instrumentation");
    if (!has_traces)
        import_note_cut(import);
    return NULL;
}

static bool recognises(const struct head *head)
{
    return head->lines && TEXT_IS_ANY(head->lines->text, ":ir", ":fe", ":csir", ":entry_first",
                                      ":temporal_prof_traces");
}

const struct importer importer_temporal = {"LLVM temporal profile", recognises, read_profile};
