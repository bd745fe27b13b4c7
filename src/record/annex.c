#include "record/annex.h"

#include "base/text.h"
#include "record/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// Only the pages that are used cost memory.
enum {
    CODE_PER_FUNCTION = 96,
    CODE_SHARE = 8, // and that part of the module's own size
    LEAST_CODE = 1 << 14,
    NODES_PER_FUNCTION = 32,
    LEAST_NODES = 1 << 18,
    MOST_NODES = 1 << 25,
    SPARE_NODES = 1 << 16, // for threads that pass the limit at once
    SLOTS_PER_FUNCTION = 3,
    LEAST_SLOTS = 1 << 15,
    MOST_SLOTS = 1 << 22,
    SLOTS_PER_HEAD = 4,
    LOWEST_ADDRESS = 1 << 20, // a null pointer with an offset still faults
    GRAIN = 1 << 12,
    MAPPING_TRIES = 8,
};

static size_t slot_count(const struct count_table *table)
{
    return table->slot_mask / SLOT_SIZE + 1;
}

static struct annex sized_for(const struct module *module)
{
    size_t functions = arrlenu(module->sites), slots = LEAST_SLOTS;
    while (slots < functions * SLOTS_PER_FUNCTION && slots < MOST_SLOTS)
        slots *= 2;
    size_t heads = slots / SLOTS_PER_HEAD;
    size_t nodes = MIN(LEAST_NODES + functions * NODES_PER_FUNCTION, MOST_NODES);
    struct count_table table = {
        .slot_mask = (slots - 1) * SLOT_SIZE,
        .head_mask = heads - 1,
        .first_node = CHAINS_HEADS + heads * sizeof(uint32_t),
        .node_bytes = nodes * NODE_SIZE,
    };
    size_t chains_size = table.first_node + (nodes + SPARE_NODES) * NODE_SIZE;
    return (struct annex){
        .code_size = roundup(LEAST_CODE + functions * CODE_PER_FUNCTION +
                                 module->binary->code_size / CODE_SHARE,
                             GRAIN),
        .table_size = roundup(slots * SLOT_SIZE + chains_size, GRAIN),
        .table = table,
    };
}

// Right below the module if there is room. Otherwise as far above as can be, clear of the heap.
static uint64_t free_place_near(pid_t pid, const struct region *region, size_t size)
{
    uint64_t lowest = MAX(region->end, STUB_REACH + LOWEST_ADDRESS) - STUB_REACH;
    uint64_t highest = (region->start + STUB_REACH) / GRAIN * GRAIN;
    uint64_t best = 0, gap_start = 0;
    AUTO_FREE char *maps = maps_read(pid);
    struct map_line line;
    for (char *rest = maps; maps_next(&rest, &line); gap_start = line.mapping.end) {
        uint64_t top = MIN(line.mapping.start, highest);
        if (MAX(gap_start, lowest) + size <= top && !text_equal(line.name, "[stack]"))
            best = top - size;
        if (best && best < region->start && line.mapping.end > region->start)
            break;
    }
    return best;
}

static int64_t inject_mmap(struct space *space, pid_t thread, uint64_t address, size_t size,
                           int protection, int64_t fd, size_t offset)
{
    uint64_t flags = MAP_SHARED | (address ? MAP_FIXED_NOREPLACE : 0);
    return inject_call(
        space, thread,
        (struct system_call){SYS_mmap, {address, size, protection, flags, fd, offset}});
}

static bool map_on_both_sides(struct annex *annex, struct space *space, pid_t thread,
                              const struct region *region, int64_t fd)
{
    size_t size = annex->code_size + annex->table_size;
    AUTO_FREE char *path = text_format("/proc/%d/fd/%d", thread, (int)fd);
    AUTO_CLOSE int own = open(path, O_RDWR | O_CLOEXEC);
    if (own < 0 || ftruncate(own, (off_t)size) != 0)
        return false;

    int64_t code = -EEXIST; // as it is when another thread takes the place first
    for (int tries = 0; code == -EEXIST && tries < MAPPING_TRIES; tries++) {
        uint64_t place = free_place_near(thread, region, annex->code_size);
        code = place ? inject_mmap(space, thread, place, annex->code_size, PROT_READ | PROT_EXEC,
                                   fd, 0)
                     : -ENOMEM;
    }
    int64_t table = code < 0 ? code
                             : inject_mmap(space, thread, 0, annex->table_size,
                                           PROT_READ | PROT_WRITE, fd, annex->code_size);
    void *memory =
        table < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
    if (memory == MAP_FAILED)
        return false;
    annex->memory = memory;
    annex->address = (uint64_t)code;
    annex->table.origin = region->start;
    annex->table.slots = (uint64_t)table;
    annex->table.chains = annex->table.slots + slot_count(&annex->table) * SLOT_SIZE;
    return true;
}

const char *annex_create(struct space *space, pid_t thread, const struct region *region,
                         struct annex *out)
{
    // A filter of its own might kill it for the calls below.
    static const char filters[] = "Seccomp_filters";
    if (process_status_field(thread, filters, 10) > process_status_field(getpid(), filters, 10))
        return "the program had put itself in a sandbox";

    *out = sized_for(region->module);
    char name[] = "huddle";
    int64_t fd =
        inject_call_with(space, thread, (struct system_call){SYS_memfd_create, {0, MFD_CLOEXEC}}, 0,
                         name, sizeof name);
    bool is_mapped = fd >= 0 && map_on_both_sides(out, space, thread, region, fd);
    if (fd >= 0)
        inject_call(space, thread, (struct system_call){SYS_close, {fd}});
    if (!is_mapped)
        return "the program could not map memory for the counters";

    struct stub_writer writer = annex_writer(out);
    code_add_routines(&writer.code, &out->table);
    annex_commit(out, &writer);
    return NULL;
}

void annex_cleanup(struct annex *annex)
{
    if (annex->memory)
        munmap(annex->memory, annex->code_size + annex->table_size);
    arrfree(annex->probes);
}

struct stub_writer annex_writer(struct annex *annex)
{
    return (struct stub_writer){
        {.address = annex->address + annex->code_used}, annex->address, &annex->probes};
}

bool annex_commit(struct annex *annex, struct stub_writer *writer)
{
    size_t size = arrlenu(writer->code.bytes);
    bool fits = size <= annex->code_size - annex->code_used;
    if (fits && size)
        memcpy(annex->memory + annex->code_used, writer->code.bytes, size);
    annex->code_used = fits ? annex->code_used + size : annex->code_size;
    arrfree(writer->code.bytes);
    return fits;
}

static const struct count_slot *slots_of(const struct annex *annex)
{
    return (const struct count_slot *)(annex->memory + annex->code_size);
}

static const struct chains_header *chains_of(const struct annex *annex)
{
    return (const struct chains_header *)(slots_of(annex) + slot_count(&annex->table));
}

// The program can write anything there, so nothing is taken on trust.
size_t annex_count_places(const struct annex *annex)
{
    size_t nodes =
        MIN(chains_of(annex)->used / NODE_SIZE, annex->table.node_bytes / NODE_SIZE + SPARE_NODES);
    return slot_count(&annex->table) + nodes;
}

static struct count_node node_for_key(const struct annex *annex, uint64_t key, uint64_t count)
{
    return (struct count_node){annex->table.origin + (uint64_t)((int64_t)key >> 32), 0, count,
                               .site = (uint32_t)key};
}

// Once there is a count, its key is in place.
struct count_node annex_count_at(const struct annex *annex, size_t place)
{
    size_t slots = slot_count(&annex->table);
    if (place < slots) {
        const struct count_slot *slot = &slots_of(annex)[place];
        uint64_t count = __atomic_load_n(&slot->count, __ATOMIC_ACQUIRE);
        return node_for_key(annex, slot->key, count);
    }
    const uint8_t *nodes = (const uint8_t *)chains_of(annex) + annex->table.first_node;
    const struct count_node *node = (const struct count_node *)nodes + (place - slots);
    return __atomic_load_n(&node->count, __ATOMIC_ACQUIRE) ? *node : (struct count_node){0};
}

bool annex_has_overflowed(const struct annex *annex)
{
    return chains_of(annex)->dropped != 0;
}

const struct probe *annex_probe(const struct annex *annex, uint32_t site)
{
    const struct probe *probes = annex->probes;
    uint32_t base = (uint32_t)annex->address; // sites are the low halves of addresses
    size_t at = LOWER_BOUND(i, arrlenu(probes), probes[i].site - base < site - base);
    return at < arrlenu(probes) && probes[at].site == site ? &probes[at] : NULL;
}

void annex_drop_counts(struct annex *annex)
{
    madvise(annex->memory + annex->code_size, annex->table_size, MADV_REMOVE);
}
