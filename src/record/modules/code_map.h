// code_map.h: whose code is at an address in a process?
#pragma once

#include "record/modules/module_table.h"

// A range of memory that holds a module's code.
struct region {
    uint64_t start, end;
    uint64_t bias; // run-time address less link-time address
    struct module *module;
};

// A code map is an array of regions that do not overlap.
const struct region *code_map_find(const struct region *map, uint64_t address); // or NULL
bool code_map_overlaps(const struct region *map, uint64_t start, uint64_t end);
void code_map_remove(struct region **map, uint64_t start, uint64_t end);
struct region *code_map_copy(const struct region *map);

// A range of a file, in memory.
struct mapping {
    uint64_t start, end, offset;
};
// Appends the regions in an executable mapping of a module, which may be NULL.
void code_map_add(struct region **map, struct module *module, struct mapping mapping);
// The module that a process knows by a name, as in its maps; or NULL.
struct module *module_named(pid_t pid, const char *name, struct module_table *table);
// All that a process has mapped now.
struct region *code_map_of_process(pid_t pid, struct module_table *table);

// A number in /proc/PID/status, or 0.
uint64_t process_status_field(pid_t pid, const char *name, int base);

// A line of /proc/PID/maps.
struct map_line {
    struct mapping mapping;
    bool is_private_code;
    const char *name;
};
char *maps_read(pid_t pid); // or NULL; the caller frees it
bool maps_next(char **rest, struct map_line *out);
