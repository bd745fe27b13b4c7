#include "record/modules/code_map.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/text.h"

const struct region *code_map_find(const struct region *map, uint64_t address)
{
    EACH (region, map)
        if (address >= region->start && address < region->end)
            return region;
    return NULL;
}

bool code_map_overlaps(const struct region *map, uint64_t start, uint64_t end)
{
    EACH (region, map)
        if (region->start < end && start < region->end)
            return true;
    return false;
}

void code_map_remove(struct region **map, uint64_t start, uint64_t end)
{
    for (size_t i = arrlenu(*map); i-- > 0;) {
        struct region below = (*map)[i], above = below;
        if (end <= below.start || start >= below.end)
            continue;
        arrdelswap(*map, i);
        below.end = start;
        above.start = end;
        if (below.start < below.end)
            arrput(*map, below);
        if (above.start < above.end)
            arrput(*map, above);
    }
}

struct region *code_map_copy(const struct region *map)
{
    struct region *copy = NULL;
    EACH (region, map)
        arrput(copy, *region);
    return copy;
}

// Going by file offsets makes no assumption about how the linker laid the segments out.
void code_map_add(struct region **map, struct module *module, struct mapping mapping)
{
    uint64_t file_start = mapping.start - mapping.offset;
    EACH (segment, module ? module->segments : NULL) {
        uint64_t from = MAX(mapping.offset, segment->offset);
        uint64_t to = MIN(mapping.end - file_start, segment->offset + segment->size);
        if (from < to)
            arrput(*map,
                   ((struct region){file_start + from, file_start + to,
                                    file_start + segment->offset - segment->address, module}));
    }
}

uint64_t process_status_field(pid_t pid, const char *name, int base)
{
    AUTO_FREE char *path = text_format("/proc/%d/status", pid);
    AUTO_FREE char *status = file_read_small(path);
    AUTO_FREE char *label = text_format("\n%s:", name);
    const char *line = status ? strstr(status, label) : NULL;
    return line ? strtoull(line + strlen(label), NULL, base) : 0;
}

char *maps_read(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/maps", pid);
    return file_read_small(path);
}

bool maps_next(char **rest, struct map_line *out)
{
    char *at = strsep(rest, "\n");
    if (!at || !*at)
        return false;
    out->mapping.start = strtoull(at, &at, 16);
    out->mapping.end = strtoull(at + 1, &at, 16);
    out->is_private_code = at[3] == 'x' && at[4] == 'p';
    out->mapping.offset = strtoull(at + 5, &at, 16);
    out->name = at + strcspn(at, "/[");
    return true;
}

// The program may have no path any more, and a process in a container has paths of its own.
struct module *module_named(pid_t pid, const char *name, struct module_table *table)
{
    if (*name != '/')
        return text_equal(name, "[vdso]") && table->profile &&
                       table->record_options->mode != MODE_STARTUP
                   ? module_table_vdso(table)
                   : NULL;
    AUTO_FREE char *program = text_format("/proc/%d/exe", pid);
    AUTO_FREE char *rooted = text_format("/proc/%d/root%s", pid, name);
    char program_name[PATH_MAX] = "";
    if (readlink(program, program_name, sizeof program_name - 1) > 0 &&
        text_equal(program_name, name))
        return module_table_module(table, program);
    return module_table_module(table, path_exists(rooted) ? rooted : name);
}

struct region *code_map_of_process(pid_t pid, struct module_table *table)
{
    struct region *map = NULL;
    AUTO_FREE char *maps = maps_read(pid);
    struct map_line line;
    for (char *rest = maps; maps_next(&rest, &line);)
        if (line.is_private_code)
            code_map_add(&map, module_named(pid, line.name, table), line.mapping);
    return map;
}
