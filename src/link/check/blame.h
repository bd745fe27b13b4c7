// blame.h: why are functions out of place?
#pragma once

#include "link/check/check.h"
#include "link/linkers/link_command.h"
#include "link/linkers/section_map.h"

enum cause {
    // In the objects.
    CAUSE_NO_FUNCTION_SECTIONS,
    CAUSE_PREBUILT, // the same, in the system's archives
    CAUSE_UNNAMED_SECTIONS,
    CAUSE_PARTIAL_LINK,
    CAUSE_ASSEMBLY,
    CAUSE_SHARED_SECTION,
    CAUSE_MOLD_RUNTIME,
    // In the link.
    CAUSE_CUSTOM_SECTION,
    CAUSE_LARGE_MODEL,
    CAUSE_OUTPUT_SECTIONS,
    CAUSE_OWN_SCRIPT,
    CAUSE_LTO,
    CAUSE_WILD,
    CAUSE_COUNT
};

struct blame {
    struct {
        uint64_t functions;
        char **names; // array: the objects, sources or sections at fault
    } causes[CAUSE_COUNT];
    bool has_gcc_lto; // which leaves no object to tell whether it had -ffunction-sections
    // Arrays of stuck functions: those that their own section holds back, and those whose object
    // was not found.
    const struct function **held, **unseen;
    bool moves_any_section; // as lld and GNU ld do, with all the functions that share it
};

// `map` are from the inputs of that link. The parts of a partial link are added to them.
struct blame blame_link(const struct order_check *check, const struct binary *binary,
                        const struct link_command *command, struct section_map *map);
// With no link to look at, goes by the objects near the binary that it was made from, or failing
// that by its debug information.
struct blame blame_binary(const struct order_check *check, const struct binary *binary);
void blame_cleanup(struct blame *blame);
