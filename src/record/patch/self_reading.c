#include "record/patch/self_reading.h"

#include "arch/taint.h"
#include "base/text.h"
#include "record/patch/hooks.h"

enum {
    MOST_CODE_TO_SEARCH = 8 << 20, // more would slow every recording of it noticeably
    MOST_STEPS = 80,               // from where an address is taken
};

// A program that checks all its code has to know where that ends, and linkers and FIPS modules have
// names for it. Some linkers define them whether or not they are used.
static bool takes_end_of_code(const struct module *module)
{
    GElf_Shdr header;
    Elf_Scn *table = elf_section_typed(module->file.elf, SHT_SYMTAB, &header)
                         ?: elf_section_typed(module->file.elf, SHT_DYNSYM, &header);
    Elf_Data *symbols = table ? elf_getdata(table, NULL) : NULL;
    GElf_Sym symbol;
    uint64_t end = 0;
    for (int i = 0; symbols && !end && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = symbol.st_size || symbol.st_shndx == SHN_UNDEF
                               ? ""
                               : elf_strptr(module->file.elf, header.sh_link, symbol.st_name) ?: "";
        if (TEXT_IS_ANY(name, "BORINGSSL_bcm_text_end"))
            return true;
        end = TEXT_IS_ANY(name, "etext", "_etext", "__etext") ? symbol.st_value : 0;
    }
    EACH (segment, end ? module->segments : NULL) {
        AUTO_ARRAY struct jump_guess *uses =
            code_scan_operands(module_code(module, segment->address, segment->size), end, end + 1);
        if (uses)
            return true;
    }
    return false;
}

static bool is_reader(const char *import)
{
    return import &&
           TEXT_IS_ANY(import, "memcpy", "memmove", "mempcpy", "__memcpy_chk", "__memmove_chk",
                       "bcopy", "memcmp", "bcmp", "memchr", "memmem", "write", "fwrite", "crc32",
                       "adler32", "SHA256", "SHA256_Update", "EVP_Digest", "EVP_DigestUpdate");
}

static bool decode_at(const struct module *module, uint64_t address, struct instruction *out)
{
    const struct function *function = module_function_around(module, address);
    struct code_bytes code =
        module_code(module, address, function ? function->start + function->size - address : 0);
    return code.size && instruction_decode(code.bytes, code.size, address, out);
}

struct path {
    uint64_t address;
    struct taint taint;
};

static void add_path(struct path **paths, uint64_t address, struct taint taint)
{
    EACH (path, *paths)
        if (path->address == address)
            return;
    if (address && !taint_is_empty(&taint))
        arrput(*paths, ((struct path){address, taint}));
}

// Follows the address that an instruction takes, along branches and into calls.
static bool is_read_through(const struct module *module, uint64_t start)
{
    AUTO_ARRAY struct path *paths = NULL;
    arrput(paths, (struct path){start});
    for (size_t step = 0; step < MIN(arrlenu(paths), MOST_STEPS); step++) {
        struct path path = paths[step];
        struct instruction instruction;
        if (!decode_at(module, path.address, &instruction)) {
            struct taint arguments = taint_in_callee(&path.taint, 2);
            if (!taint_is_empty(&arguments) && is_reader(module_import_at(module, path.address)))
                return true;
            continue;
        }
        if (taint_step(&path.taint, &instruction, step == 0))
            return true;
        bool is_call = instruction.flow == FLOW_CALL;
        add_path(&paths, instruction.target,
                 is_call ? taint_in_callee(&path.taint, SIZE_MAX) : path.taint);
        if (is_call) // which may never return, and then other code follows
            path.taint.registers = 0;
        uint64_t next = path.address + instruction.size;
        if (instruction.flow != FLOW_JUMP && instruction.flow != FLOW_END &&
            module_function_around(module, next) == module_function_around(module, path.address))
            add_path(&paths, next, path.taint);
    }
    return false;
}

static bool reads_a_function(const struct module *module, struct code_bytes code)
{
    AUTO_ARRAY struct jump_guess *uses =
        code_scan_operands(code, module->sites->address, arrlast(module->sites).address + 1);
    struct instruction user = {0};
    EACH (use, uses) {
        const struct site *site = module_site_at(module, use->target);
        const struct function *source = site ? module_function_around(module, use->from) : NULL;
        if (source && site->is_watched && module_seek(module, source, use->from, &user) &&
            user.reference == use->target && is_read_through(module, user.address))
            return true;
    }
    return false;
}

bool module_reads_own_code(const struct module *module)
{
    EACH (segment, module->is_go ? NULL : module->segments)
        if (segment->size <= MOST_CODE_TO_SEARCH &&
            reads_a_function(module, module_code(module, segment->address, segment->size)))
            return true;
    return takes_end_of_code(module);
}
