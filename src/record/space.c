#include "record/space.h"

#include "base/array.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "record/cpu.h"

#include <fcntl.h>
#include <sys/uio.h>

// Sites are patched a stretch at a time: one write per function would take ten times as long.
enum {
    STRETCH_BYTES = 128 * 1024,
    STRETCH_MOST_GAP = 8 * 1024,
};

struct space space_new(pid_t pid)
{
    return (struct space){.pid = pid, .memory = -1};
}

// The descriptor goes on working if the process later drops its privileges, so it is kept.
static int memory_of(struct space *space)
{
    if (space->memory < 0) {
        AUTO_FREE char *path = text_format("/proc/%d/mem", space->pid);
        space->memory = open(path, O_RDWR | O_CLOEXEC);
    }
    return space->memory;
}

struct space space_forked(const struct space *parent, pid_t child)
{
    struct space space = space_new(child);
    EACH (region, parent->regions)
        arrput(space.regions, *region);
    if (space.regions)
        memory_of(&space);
    return space;
}

void space_cleanup(struct space *space)
{
    fd_cleanup(&space->memory);
    arrfree(space->regions);
}

bool space_read(struct space *space, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size}, remote = {(void *)(uintptr_t)address, size};
    return process_vm_readv(space->pid, &local, 1, &remote, 1, 0) == (ssize_t)size ||
           pread(memory_of(space), bytes, size, (off_t)address) == (ssize_t)size;
}

bool space_write(struct space *space, uint64_t address, const void *bytes, size_t size)
{
    return pwrite(memory_of(space), bytes, size, (off_t)address) == (ssize_t)size;
}

static struct site *first_site_from(const struct region *region, uint64_t address)
{
    struct site *sites = region->module->sites;
    return sites + LOWER_BOUND(i, arrlenu(sites), sites[i].address < address - region->bias);
}

static uint8_t armed_byte(struct site *site, uint8_t current)
{
    if (site->original == cpu_breakpoint)
        site->original = current;
    return site->was_called || current != site->original ? current : cpu_breakpoint;
}

static uint8_t disarmed_byte(struct site *site, uint8_t current)
{
    return current == cpu_breakpoint ? site->original : current;
}

static void patch_region(struct space *space, const struct region *region,
                         uint8_t (*patched)(struct site *site, uint8_t current))
{
    static uint8_t code[STRETCH_BYTES];
    struct site *end = first_site_from(region, region->end);
    for (struct site *first = first_site_from(region, region->start), *next; first < end;
         first = next) {
        next = first + 1;
        while (next < end && next->address - first->address < STRETCH_BYTES &&
               next->address - next[-1].address < STRETCH_MOST_GAP)
            next++;
        size_t size = next[-1].address - first->address + 1;
        if (!space_read(space, first->address + region->bias, code, size))
            continue;
        bool changed = false;
        for (struct site *site = first; site < next; site++) {
            uint8_t *byte = &code[site->address - first->address];
            uint8_t wanted = patched(site, *byte);
            changed |= wanted != *byte;
            *byte = wanted;
        }
        if (changed)
            space_write(space, first->address + region->bias, code, size);
    }
}

// Going by file offsets makes no assumption about how the linker laid the segments out.
void space_map(struct space *space, struct module *module, struct mapping mapping)
{
    if (!module || !module->sites)
        return;
    uint64_t file_start = mapping.start - mapping.offset;
    EACH (segment, module->segments) {
        uint64_t from = MAX(mapping.offset, segment->offset);
        uint64_t to = MIN(mapping.end - file_start, segment->offset + segment->size);
        if (from >= to)
            continue;
        struct region region = {file_start + from, file_start + to,
                                file_start + segment->offset - segment->address, module};
        patch_region(space, &region, armed_byte);
        arrput(space->regions, region);
    }
}

// Steps through the text of /proc/PID/maps to the next private, executable mapping.
static bool next_code_mapping(char **maps, struct mapping *mapping, const char **name)
{
    for (char *at; (at = strsep(maps, "\n")) && *at;) {
        mapping->start = strtoull(at, &at, 16);
        mapping->end = strtoull(at + 1, &at, 16);
        bool is_code = at[3] == 'x' && at[4] == 'p';
        mapping->offset = strtoull(at + 5, &at, 16);
        *name = at + strcspn(at, "/[");
        if (is_code)
            return true;
    }
    return false;
}

static char *read_maps(const struct space *space)
{
    AUTO_FREE char *path = text_format("/proc/%d/maps", space->pid);
    return file_read_small(path);
}

void space_map_program(struct space *space, struct catalog *catalog)
{
    AUTO_FREE char *program = text_format("/proc/%d/exe", space->pid);
    AUTO_FREE char *maps = read_maps(space);
    struct mapping mapping;
    const char *name;
    for (char *rest = maps; next_code_mapping(&rest, &mapping, &name);)
        if (*name == '/') // the program, which may have no path any more, or its loader
            space_map(space, catalog_module(catalog, path_exists(name) ? name : program), mapping);
}

void space_unmap(struct space *space, uint64_t start, uint64_t size)
{
    uint64_t end = start + roundup(size, (uint64_t)getpagesize());
    for (size_t i = arrlenu(space->regions); i-- > 0;) {
        struct region below = space->regions[i], above = below;
        if (end <= below.start || start >= below.end)
            continue;
        arrdelswap(space->regions, i);
        below.end = start;
        above.start = end;
        if (below.start < below.end)
            arrput(space->regions, below);
        if (above.start < above.end)
            arrput(space->regions, above);
    }
}

struct site *space_take_breakpoint(struct space *space, uint64_t address, struct module **module)
{
    EACH (region, space->regions) {
        if (address < region->start || address >= region->end)
            continue;
        struct site *site = first_site_from(region, address);
        if (site == region->module->sites + arrlen(region->module->sites) ||
            site->address + region->bias != address || site->original == cpu_breakpoint)
            return NULL;
        *module = region->module;
        space_write(space, address, &site->original, 1);
        return site;
    }
    return NULL;
}

void space_disarm(struct space *space)
{
    if (space->is_disarmed)
        return;
    space->is_disarmed = true;
    EACH (region, space->regions)
        patch_region(space, region, disarmed_byte);
}

uint64_t space_find_system_call(struct space *space)
{
    AUTO_FREE char *maps = read_maps(space);
    struct mapping mapping;
    const char *name;
    for (char *rest = maps; next_code_mapping(&rest, &mapping, &name);) {
        uint8_t code[16 * 1024];
        size_t size = MIN(mapping.end - mapping.start, sizeof code);
        if (!text_equal(name, "[vdso]") || !space_read(space, mapping.start, code, size))
            continue;
        const uint8_t *found = cpu_find_system_call_instruction(code, size);
        return found ? mapping.start + (uint64_t)(found - code) : 0;
    }
    return 0;
}
