// What a process holds of each module, and which functions it has had looked up.
#include "explain/probe/state.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/text.h"
#include "record/modules/procfs.h"

#include <fcntl.h>

#define PAGE_IS_PRESENT (1ULL << 63)
#define PAGE_IS_SHARED (1ULL << 61) // the file's own, and no copy

// Zeroed variables have no file, so they count for faults, but not as the module's resident bytes.
static void add_pages(int pagemap, const struct map_line *line, uint64_t end, struct residency *out)
{
    uint64_t page = (uint64_t)getpagesize(), first = line->mapping.start / page;
    size_t count = (MIN(line->mapping.end, end) + page - 1) / page - first;
    AUTO_FREE uint64_t *entries = must_calloc(count, sizeof *entries);
    if (pread(pagemap, entries, count * sizeof *entries, (off_t)(first * sizeof *entries)) < 0)
        return;
    for (size_t i = 0; i < count; i++) {
        if (!(entries[i] & PAGE_IS_PRESENT))
            continue;
        out->bytes += line->inode ? page : 0;
        uint64_t address = (first + i) * page;
        if (!(entries[i] & PAGE_IS_SHARED))
            out->written_pages++;
        else if (i && out->shared && arrlast(out->shared).end == address)
            arrlast(out->shared).end += page;
        else
            arrput(out->shared,
                   ((struct mapping){address, address + page, line->mapping.offset + i * page}));
    }
}

static void note_residency(const struct space *space)
{
    pid_t thread = live_thread_of(space->memory.pid);
    AUTO_FREE char *path = text_format("/proc/%d/pagemap", thread);
    AUTO_CLOSE int pagemap = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE struct residency *found = must_calloc(arrlenu(space->modules), sizeof *found);
    AUTO_FREE char *maps = maps_read(thread);
    struct map_line line;
    for (char *rest = maps; maps_next(&rest, &line);) {
        const struct placement *placed = space_module_at(space, line.mapping.start);
        const struct code_range *extent = placed ? &placed->module->extent : NULL;
        if (placed)
            add_pages(pagemap, &line, placed->bias + extent->start + extent->size,
                      &found[placed - space->modules]);
    }
    EACH (placed, space->modules) {
        struct residency *most = &placed->module->residency, *now = &found[placed - space->modules];
        bool is_more = now->bytes > most->bytes;
        arrfree((is_more ? most : now)->shared);
        if (is_more)
            *most = *now;
    }
}

// Adds what has been looked up since the last time.
static void count_bound_slots(struct space *space, struct placement *placed)
{
    struct start_module *module = placed->module;
    size_t bound = 0, own = 0;
    EACH (slot, module->lazy_slots) {
        uint64_t value;
        if (!address_space_read(&space->memory, placed->bias + slot->address, &value, sizeof value))
            return;
        bool is_bound = value != placed->bias + slot->unbound;
        bound += is_bound;
        own += is_bound && slot->is_own;
    }
    module->lazy_lookups += bound - placed->lazy_lookups;
    module->own_lazy_lookups += own - placed->own_lazy_lookups;
    placed->lazy_lookups = bound;
    placed->own_lazy_lookups = own;
}

void memory_note(struct probe *probe, struct space *space)
{
    if (!probe->trace->images) // it is huddle's launcher yet
        return;
    space_read_modules(space, probe->catalog);
    note_residency(space);
    EACH (placed, space->modules) {
        count_bound_slots(space, placed);
        placed->module->loads += !placed->is_counted;
        placed->is_counted = true;
    }
}
