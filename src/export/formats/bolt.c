// BOLT's .fdata: a line for each edge, "kind function offset kind function offset misses count".
//
// BOLT drops a function's whole profile if one edge is not in its own flow graph. So a block that
// merely runs on is written only where BOLT starts a block too: where some jump leads.
#include "export/module_choice.h"

#include "base/text.h"

#include <inttypes.h>

struct writer {
    const struct profile *profile;
    bool omits_callers;
    uint32_t module;
    struct address_name {
        uint64_t key;
        const char *value;
    } * names;
    struct arena arena;
};

struct symbol {
    uint64_t address;
    const char *name;
    bool is_local;
};

static int by_address_then_locals(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return a->address != b->address ? COMPARE(a->address, b->address)
                                    : COMPARE(b->is_local, a->is_local);
}

static const char *spelled(struct arena *arena, const char *name, size_t local_number)
{
    AUTO_FREE char *text = must_calloc(2 * strlen(name) + 1, 1);
    for (char *end = text; *name; name++) {
        if (*name == ' ' || *name == '\\')
            *end++ = '\\';
        *end++ = (char)(*name == '\n' ? '?' : *name);
    }
    if (local_number)
        text_append(&text, "/%zu", local_number);
    return arena_strdup(arena, text);
}

// BOLT numbers the local symbols of each name by address.
static void learn_names(struct writer *writer, const struct elf_file *file)
{
    AUTO_ARRAY struct symbol *symbols = NULL;
    for (struct symbol_cursor at = symbol_cursor_over(file->elf, SHT_SYMTAB);
         symbol_cursor_next(&at);)
        arrput(symbols, ((struct symbol){at.symbol.st_value, at.name,
                                         GELF_ST_BIND(at.symbol.st_info) == STB_LOCAL}));
    SORT(symbols, by_address_then_locals);
    AUTO_MAP struct name_map *uses = NULL;
    EACH (symbol, symbols) {
        size_t number = symbol->is_local ? shget(uses, symbol->name) + 1 : 0;
        if (number)
            shput(uses, symbol->name, number);
        hmput(writer->names, symbol->address, spelled(&writer->arena, symbol->name, number));
    }
}

// NULL if it is not a function of the module.
static const char *name_of(struct writer *writer, uint32_t function)
{
    if (function == NO_FUNCTION || writer->profile->functions[function].module != writer->module)
        return NULL;
    return hmget(writer->names, writer->profile->functions[function].symbol.start);
}

static void write_edge(uint8_t **out, const char *from, uint32_t from_offset, const char *to,
                       uint32_t to_offset, uint64_t count)
{
    if (from || to)
        write_line(out, "%d %s %x %d %s %x 0 %" PRIu64, from != NULL, from ? from : "[unknown]",
                   from ? from_offset : 0, to != NULL, to ? to : "[unknown]", to ? to_offset : 0,
                   MIN(count, INT64_MAX));
}

struct landing {
    struct place {
        uint32_t function, offset;
    } key;
    bool value;
};

static void write_branches(struct writer *writer, uint8_t **out)
{
    const struct branch_count *first = writer->profile->branches, *end = first + hmlen(first);
    struct landing *landings = NULL;
    for (const struct branch_count *at = first; at < end; at++)
        if (at->key.kind == BRANCH_JUMP || at->key.kind == BRANCH_CALL)
            hmput(landings, ((struct place){at->key.to_function, at->key.to}), true);

    AUTO_FREE uint64_t *calls = must_calloc(arrlenu(writer->profile->functions), sizeof *calls);
    for (const struct branch_count *at = first; at < end; at++) {
        const struct branch *branch = &at->key;
        const char *name = name_of(writer, branch->function);
        bool is_before_join = branch->is_before_join ||
                              hmget(landings, ((struct place){branch->function, branch->end}));
        bool is_summed = branch->kind == BRANCH_CALL && writer->omits_callers && branch->to == 0;
        if (is_summed && branch->to_function != NO_FUNCTION)
            count_add(&calls[branch->to_function], at->value);
        if (!is_summed && (branch->kind == BRANCH_JUMP || branch->kind == BRANCH_CALL))
            write_edge(out, name, branch->from, name_of(writer, branch->to_function), branch->to,
                       at->value);
        if (branch->kind == BRANCH_NOT_TAKEN ||
            (is_before_join && (branch->kind == BRANCH_NONE || branch->kind == BRANCH_CALL)))
            write_edge(out, name, branch->from, name, branch->end, at->value);
    }
    for (uint32_t function = 0; function < arrlenu(writer->profile->functions); function++)
        if (calls[function])
            write_edge(out, NULL, 0, name_of(writer, function), 0, calls[function]);
    // What ran between the bursts is not dead.
    EACH (call, writer->profile->first_calls)
        if (!hmget(landings, ((struct place){call->function, 0})))
            write_edge(out, NULL, 0, name_of(writer, call->function), 0, 1);
    hmfree(landings);
}

static void write_samples(struct writer *writer, uint8_t **out)
{
    write_line(out, "no_lbr cpu-clock:");
    for (ptrdiff_t i = 0; i < hmlen(writer->profile->branches); i++) {
        const struct branch_count *spot = &writer->profile->branches[i];
        const char *name = name_of(writer, spot->key.function);
        if (name && spot->key.kind == BRANCH_SAMPLE)
            write_line(out, "1 %s %x %" PRIu64, name, spot->key.from, spot->value);
    }
}

static struct error *write_fdata(const struct export_job *job, uint8_t **out)
{
    struct writer writer = {job->profile, job->omits_callers};
    CLEANUP(elf_file) struct elf_file file = {0};
    TRY(module_choose_by_branches(job, &writer.module, &file));
    learn_names(&writer, &file);
    if (!writer.names)
        return error_hint(error_new("%s is stripped", job->profile->modules[writer.module].path),
                          "BOLT needs its symbols; name the unstripped build with --binary");
    if (profile_has_branches(job->profile) && !job->prefers_samples)
        write_branches(&writer, out);
    else
        write_samples(&writer, out);
    hmfree(writer.names);
    arena_cleanup(&writer.arena);
    return NULL;
}

const struct exporter exporter_bolt = {
    .name = "bolt",
    .synonyms = (const char *const[]){"fdata", NULL},
    .reader = "llvm-bolt PROGRAM -o OUTPUT -data ",
    .needs_branches = true,
    .write = write_fdata,
};
