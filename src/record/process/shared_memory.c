#include "record/process/shared_memory.h"

#include "base/text.h"
#include "record/process/inject.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum {
    LOWEST_ADDRESS = 1 << 20, // a null pointer with an offset still faults
    GRAIN = 1 << 12,
    MAPPING_TRIES = 8,
};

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

static int64_t inject_mmap(struct address_space *space, pid_t thread, uint64_t address, size_t size,
                           int protection, int64_t fd, size_t offset)
{
    uint64_t flags = MAP_SHARED | (address ? MAP_FIXED_NOREPLACE : 0);
    return inject_call(
        space, thread,
        (struct system_call){SYS_mmap, {address, size, protection, flags, fd, offset}});
}

// The kernel's own choice is usually beside the library that it mapped last. That spares a search
// of the maps, which grow with each module.
static int64_t map_code(struct address_space *space, pid_t thread, const struct region *region,
                        size_t size, int64_t fd)
{
    int64_t code = inject_mmap(space, thread, 0, size, PROT_READ | PROT_EXEC, fd, 0);
    if (code < 0 || ((uint64_t)code + STUB_REACH >= region->end &&
                     (uint64_t)code + size <= region->start + STUB_REACH))
        return code;
    inject_call(space, thread, (struct system_call){SYS_munmap, {code, size}});
    code = -EEXIST; // as it is when another thread takes the place first
    for (int tries = 0; code == -EEXIST && tries < MAPPING_TRIES; tries++) {
        uint64_t place = free_place_near(thread, region, size);
        code =
            place ? inject_mmap(space, thread, place, size, PROT_READ | PROT_EXEC, fd, 0) : -ENOMEM;
    }
    return code;
}

static bool map_on_both_sides(struct shared_memory *memory, struct address_space *space,
                              pid_t thread, const struct region *region, int64_t fd)
{
    size_t size = memory->code_size + memory->table_size;
    AUTO_FREE char *path = text_format("/proc/%d/fd/%d", thread, (int)fd);
    AUTO_CLOSE int own = open(path, O_RDWR | O_CLOEXEC);
    struct rlimit limit; // going past it raises a signal
    if (own < 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0 || size > limit.rlim_cur ||
        ftruncate(own, (off_t)size) != 0)
        return false;

    int64_t code = map_code(space, thread, region, memory->code_size, fd);
    int64_t table = code < 0 || !memory->table_size
                        ? code
                        : inject_mmap(space, thread, 0, memory->table_size, PROT_READ | PROT_WRITE,
                                      fd, memory->code_size);
    if (table >= 0 && memory->near_size) {
        uint64_t near = (uint64_t)code + memory->code_size - memory->near_size;
        struct system_call protect = {SYS_mprotect,
                                      {near, memory->near_size, PROT_READ | PROT_WRITE}};
        table = inject_call(space, thread, protect) == 0 ? table : -EPERM;
    }
    uint8_t *view =
        table < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
    if (view == MAP_FAILED)
        return false;
    memory->code = view;
    memory->table = view + memory->code_size;
    memory->code_address = (uint64_t)code;
    memory->table_address = (uint64_t)table;
    return true;
}

const char *shared_memory_map(struct shared_memory *memory, struct address_space *space,
                              pid_t thread, const struct region *region)
{
    // A filter of its own might kill it for the calls below.
    static const char filters[] = "Seccomp_filters";
    if (process_status_field(thread, filters, 10) > process_status_field(getpid(), filters, 10))
        return "the program had put itself in a sandbox";

    memory->code_size = roundup(memory->code_size, GRAIN);
    memory->near_size = roundup(memory->near_size, GRAIN);
    memory->table_size = roundup(memory->table_size, GRAIN);
    char name[] = "huddle";
    struct system_call create = {SYS_memfd_create, {0, MFD_CLOEXEC}};
    int64_t fd = inject_call_with(space, thread, create, 0, name, sizeof name);
    bool is_mapped = fd >= 0 && map_on_both_sides(memory, space, thread, region, fd);
    if (fd >= 0)
        inject_call(space, thread, (struct system_call){SYS_close, {fd}});
    return is_mapped ? NULL : "the program could not map memory for the counters";
}

static void call_on_both_parts(const struct shared_memory *memory, struct address_space *space,
                               pid_t thread, long number, uint64_t argument)
{
    if (memory->code)
        inject_call(
            space, thread,
            (struct system_call){number, {memory->code_address, memory->code_size, argument}});
    if (memory->code && memory->table_size)
        inject_call(
            space, thread,
            (struct system_call){number, {memory->table_address, memory->table_size, argument}});
}

void shared_memory_keep_from_children(const struct shared_memory *memory,
                                      struct address_space *space, pid_t thread)
{
    call_on_both_parts(memory, space, thread, SYS_madvise, MADV_DONTFORK);
}

void shared_memory_unmap(const struct shared_memory *memory, struct address_space *space,
                         pid_t thread)
{
    call_on_both_parts(memory, space, thread, SYS_munmap, 0);
}

void shared_memory_cleanup(struct shared_memory *memory)
{
    if (memory->code)
        munmap(memory->code, memory->code_size + memory->table_size);
}

struct code shared_memory_begin(const struct shared_memory *memory)
{
    return (struct code){.address = memory->code_address + memory->code_used};
}

bool shared_memory_commit(struct shared_memory *memory, struct code *code)
{
    size_t size = arrlenu(code->bytes);
    bool fits = memory->code_used + size <= memory->code_size - memory->near_size;
    if (fits && size)
        memcpy(memory->code + memory->code_used, code->bytes, size);
    memory->code_used = fits ? memory->code_used + size : memory->code_size;
    arrfree(code->bytes);
    return fits;
}

void shared_memory_drop_table(struct shared_memory *memory)
{
    madvise(memory->table, memory->table_size, MADV_REMOVE);
}
