#include "record/patch/jump_tables.h"

enum {
    BLOCK_SIZE = 512,   // a power of two, so that a block never reaches into another page
    LOWEST_TABLE = 256, // below which are a module's headers
    MOST_TABLE_BYTES = 1 << 20,
};

struct search {
    const struct disassembly *jumper;
    struct disassembly *pinned;
    const struct module *module;
    uint64_t bias;
    struct address_space *space;
    uint64_t block_start;
    uint8_t block[BLOCK_SIZE];
};

// From the process if there is one, where the loader has filled in tables of addresses.
static const uint8_t *entry_bytes(struct search *search, uint64_t address, size_t size)
{
    if (!search->space)
        return elf_file_bytes(&search->module->file, address - search->bias, size);
    uint64_t start = address / BLOCK_SIZE * BLOCK_SIZE;
    if (start != search->block_start &&
        !address_space_read(search->space, start, search->block, BLOCK_SIZE))
        return NULL;
    search->block_start = start;
    return search->block + (address - start);
}

static bool read_entry(struct search *search, uint64_t address, size_t size, uint64_t *out)
{
    const uint8_t *bytes = address % size == 0 ? entry_bytes(search, address, size) : NULL;
    if (!bytes)
        return false;
    struct reader entry = reader_over(bytes, size);
    *out = (uint64_t)read_int(&entry, size);
    return true;
}

static bool is_plausible(const struct search *search, uint64_t target)
{
    if (disassembly_holds(search->pinned, target))
        return disassembly_insn_at(search->pinned, target) != NULL;
    // A case that cannot happen leads to the very end, and a rare one to a cold part.
    const struct function *other = module_function_around(search->module, target - search->bias);
    return target == search->pinned->end || disassembly_holds(search->jumper, target) ||
           (other && (!other->name_count || cold_part_stem(other)));
}

static void try_table(struct search *search, uint64_t table, size_t entry_size, uint64_t base)
{
    uint64_t entry;
    for (uint64_t at = table;
         at < table + MOST_TABLE_BYTES && read_entry(search, at, entry_size, &entry) &&
         is_plausible(search, base + entry);
         at += entry_size) {
        if (disassembly_holds(search->pinned, base + entry)) {
            disassembly_pin(search->pinned, base + entry);
            search->pinned->has_table = true;
        }
    }
}

void jump_tables_pin(const struct disassembly *jumper, struct disassembly *pinned,
                     const struct module *module, uint64_t bias, struct address_space *space)
{
    const struct insn *insns = disassembly_jumps_indirectly(jumper) ? jumper->insns : NULL;
    struct search search = {jumper, pinned, module, bias, space, UINT64_MAX};
    EACH (insn, insns) {
        uint64_t table = insn->instruction.reference;
        if (table - bias < STUB_REACH && table - bias >= LOWEST_TABLE) {
            try_table(&search, table, 4, table);
            try_table(&search, table, 8, 0);
        }
    }
}
