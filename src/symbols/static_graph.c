// Decoding all the code of a large program takes seconds, and loses its way in data. So this looks
// at every byte for the few opcodes that have a 32-bit operand, and believes one if the operand is
// the very start of a function, or lies among pointers. Chance does that rarely enough.
//
// Tables need no symbols either. One starts wherever code takes an address in the data, and
// reaches to the next such place.
#include "symbols/static_graph.h"

#include "base/array.h"
#include "symbols/pointers.h"

#include <string.h>

#define NO_NODE UINT32_MAX

enum {
    OPERAND_SIZE = 4,
    LONGEST_STUB = 11,   // endbr64, and a jump with a prefix
    LONGEST_HEADER = 64, // before a table's first pointer
};

// An operand that may turn out to be a reference.
struct sighting {
    uint32_t from;
    bool is_call;
    uint64_t address;
};

struct reader {
    const struct elf_file *file;
    const struct function *functions;
    struct pointer *pointers; // only those to functions
    struct sighting *sightings;
    uint64_t *tables; // array of starts, in order
};

static void reader_cleanup(struct reader *reader)
{
    arrfree(reader->pointers);
    arrfree(reader->sightings);
    arrfree(reader->tables);
}

static uint32_t function_at(const struct reader *reader, uint64_t address)
{
    size_t count = arrlenu(reader->functions);
    size_t at = LOWER_BOUND(i, count, reader->functions[i].start < address);
    return at < count && reader->functions[at].start == address ? (uint32_t)at : NO_NODE;
}

static int64_t operand_at(const uint8_t *bytes)
{
    int32_t operand;
    memcpy(&operand, bytes, sizeof operand);
    return operand;
}

static uint64_t pointer_at(const struct reader *reader, uint64_t address)
{
    size_t at = pointers_from(reader->pointers, address);
    bool found = at < arrlenu(reader->pointers) && reader->pointers[at].at == address;
    return found ? reader->pointers[at].to : 0;
}

// A library calls its own exported functions through the PLT.
static uint64_t past_stub(const struct reader *reader, uint64_t address)
{
    const uint8_t *stub = elf_file_bytes(reader->file, address, LONGEST_STUB);
    const uint8_t *jump = stub ? memmem(stub, LONGEST_STUB - OPERAND_SIZE, "\xff\x25", 2) : NULL;
    if (!jump)
        return 0;
    uint64_t end = address + (uint64_t)(jump - stub) + 2 + OPERAND_SIZE;
    return pointer_at(reader, end + (uint64_t)operand_at(jump + 2));
}

enum operand {
    OPERAND_NONE,
    OPERAND_BRANCH,
    OPERAND_RELATIVE,
    OPERAND_ABSOLUTE,
};

// What four bytes would be, by the two before them.
static enum operand operand_after(uint8_t first, uint8_t second, bool is_fixed)
{
    if (second == 0xe8 || second == 0xe9 || (first == 0x0f && (second & 0xf0) == 0x80))
        return OPERAND_BRANCH;
    if (first == 0xff && (second == 0x15 || second == 0x25)) // call and jmp *x(%rip)
        return OPERAND_RELATIVE;
    if ((first == 0x8d || first == 0x8b) && (second & 0xc7) == 0x05) // lea and mov
        return OPERAND_RELATIVE;
    if (is_fixed && ((second & 0xf8) == 0xb8 || first == 0xc7 || (second & 0xc7) == 0xc5))
        return OPERAND_ABSOLUTE; // mov of a constant, and x(,%reg,8)
    return OPERAND_NONE;
}

static void scan_function(struct reader *reader, uint32_t index)
{
    const struct function *function = &reader->functions[index];
    const uint8_t *code = elf_file_bytes(reader->file, function->start, function->size);
    bool is_fixed = reader->file->header.e_type == ET_EXEC;
    for (uint64_t at = 1; code && at + OPERAND_SIZE <= function->size; at++) {
        enum operand operand = operand_after(at > 1 ? code[at - 2] : 0, code[at - 1], is_fixed);
        if (operand == OPERAND_NONE)
            continue;
        uint64_t address = (uint64_t)operand_at(code + at);
        if (operand != OPERAND_ABSOLUTE)
            address += function->start + at + OPERAND_SIZE;
        if (address - function->start < function->size || address > UINT32_MAX)
            continue;
        arrput(reader->sightings, ((struct sighting){index, operand == OPERAND_BRANCH, address}));
    }
}

static void find_pointers(struct reader *reader)
{
    AUTO_ARRAY struct pointer *all = pointers_in(reader->file);
    EACH (pointer, all)
        if (function_at(reader, pointer->to) != NO_NODE)
            arrput(reader->pointers, *pointer);
}

static void find_tables(struct reader *reader)
{
    if (!reader->pointers)
        return;
    AUTO_ARRAY uint64_t *taken = NULL;
    uint64_t lowest = reader->pointers[0].at - MIN(reader->pointers[0].at, LONGEST_HEADER);
    EACH (sighting, reader->sightings)
        if (!sighting->is_call && sighting->address >= lowest &&
            sighting->address <= arrlast(reader->pointers).at)
            arrput(taken, sighting->address);
    SORT(taken, compare_uint64);
    EACH (start, taken)
        if (!reader->tables || arrlast(reader->tables) != *start)
            arrput(reader->tables, *start);
}

static uint32_t table_at(const struct reader *reader, uint64_t address)
{
    size_t count = arrlenu(reader->tables), at = LOWER_BOUND(i, count, reader->tables[i] < address);
    bool found = at < count && reader->tables[at] == address;
    return found ? (uint32_t)(arrlenu(reader->functions) + at) : NO_NODE;
}

static uint32_t resolve(const struct reader *reader, const struct sighting *sighting)
{
    uint32_t function = function_at(reader, sighting->address);
    if (function != NO_NODE)
        return function;
    return sighting->is_call ? function_at(reader, past_stub(reader, sighting->address))
                             : table_at(reader, sighting->address);
}

// `referrers` has, for each node, how many nodes there were when it was last referred to.
static void add_once(struct lists *graph, uint32_t *referrers, uint32_t to)
{
    if (to == NO_NODE || referrers[to] == lists_count(graph))
        return;
    referrers[to] = lists_count(graph);
    lists_add(graph, to);
}

static struct lists connect(const struct reader *reader)
{
    struct lists graph = {0};
    size_t function_count = arrlenu(reader->functions), next = 0;
    AUTO_FREE uint32_t *referrers =
        must_calloc(function_count + arrlenu(reader->tables), sizeof *referrers);
    for (uint32_t from = 0; from < function_count; from++) {
        lists_open(&graph);
        for (; next < arrlenu(reader->sightings) && reader->sightings[next].from == from; next++)
            add_once(&graph, referrers, resolve(reader, &reader->sightings[next]));
    }
    EACH (start, reader->tables) {
        lists_open(&graph);
        uint64_t end = start == &arrlast(reader->tables) ? UINT64_MAX : start[1];
        for (size_t i = pointers_from(reader->pointers, *start);
             i < arrlenu(reader->pointers) && reader->pointers[i].at < end; i++)
            add_once(&graph, referrers, function_at(reader, reader->pointers[i].to));
    }
    return graph;
}

struct lists static_graph_read(const struct binary *binary, const char *path)
{
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!succeeded(elf_file_open(path, &file)) || file.header.e_machine != EM_X86_64)
        return (struct lists){0};
    struct build_id id = elf_file_build_id(&file);
    if (!build_id_equal(&id, &binary->id))
        return (struct lists){0};

    CLEANUP(reader) struct reader reader = {.file = &file, .functions = binary->functions};
    find_pointers(&reader);
    for (uint32_t i = 0; i < arrlenu(binary->functions); i++)
        scan_function(&reader, i);
    find_tables(&reader);
    return connect(&reader);
}
