#include "record/patch/hooks.h"

#include "base/files/path.h"
#include "base/parallel.h"
#include "base/text.h"

enum {
    // Larger libraries of the system's leave system calls to libc, and would take long to read.
    MOST_SYSTEM_CODE = 4 << 20,
    MOST_WRAPPER_BYTES = 64,
};

struct code_bytes module_code(const struct module *module, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = elf_file_bytes(&module->file, address, size);
    return (struct code_bytes){bytes, bytes ? size : 0, address};
}

bool module_seek(const struct module *module, const struct function *function, uint64_t address,
                 struct instruction *at)
{
    if (at->address < function->start || at->address > address)
        *at = (struct instruction){function->start};
    struct code_bytes code = module_code(module, function->start, function->size);
    for (size_t next; (next = at->address + at->size - code.address) <= address - code.address;)
        if (next >= code.size ||
            !instruction_decode(code.bytes + next, code.size - next, code.address + next, at))
            return false;
    return true;
}

struct scan {
    struct code_bytes code;
    struct system_call_guess *found[MOST_PARTS];
};

static void scan_part(struct part part, void *context)
{
    struct scan *scan = context;
    scan->found[part.number] = code_scan_system_calls(scan->code, part.start, part.end);
}

static struct system_call_guess *guess_system_calls(struct code_bytes code)
{
    struct scan scan = {code};
    in_parallel(code.size, MOST_SYSTEM_CODE, scan_part, &scan);
    for (size_t i = 1; i < MOST_PARTS; i++) {
        EACH (guess, scan.found[i])
            arrput(scan.found[0], *guess);
        arrfree(scan.found[i]);
    }
    return scan.found[0];
}

static void find_system_calls(struct module_table *table, struct module *module,
                              struct code_bytes code)
{
    AUTO_ARRAY struct system_call_guess *guesses = guess_system_calls(code);
    EACH (guess, guesses) {
        module->hides_threads |= guess->may_be_odd_clone;
        if (guess->is_likely)
            module_table_need_symbols(table, module);
    }
    const struct function *last = NULL;
    EACH (guess, module->file.elf ? guesses : NULL) {
        const struct function *function = module_function_around(module, guess->address);
        module->hides_system_calls |= guess->is_certain && !function;
        if (!function || function == last ||
            (!guess->is_likely && guess->address - function->start > MOST_WRAPPER_BYTES))
            continue;
        last = function;
        AUTO_ARRAY uint64_t *calls =
            code_find_hooked_calls(module_code(module, function->start, function->size));
        EACH (call, calls)
            arrput(module->hooks, (struct hooked_place){*call});
    }
}

static void find_unwinder(struct module_table *table, struct module *module)
{
    if (text_starts_with(path_name(module->path), "libgcc_s"))
        module_table_need_symbols(table, module);
    EACH (function, module->binary ? module->binary->functions : NULL)
        if (function->name_count && text_equal(function->names[0], "_Unwind_Find_FDE"))
            arrput(module->hooks, ((struct hooked_place){function->start, true}));
}

void hooks_find(struct module_table *table, struct module *module)
{
    GElf_Shdr header;
    module->is_go = elf_section_named(module->file.elf, ".go.buildinfo", &header);
    EACH (segment, module->segments)
        if (module->file.elf &&
            (module->is_own || module->is_program || segment->size <= MOST_SYSTEM_CODE))
            find_system_calls(table, module, module_code(module, segment->address, segment->size));
    module->hides_threads |= module->hides_system_calls;
    find_unwinder(table, module);
    SORT(module->hooks, compare_uint64);
}
