#include "record/modules/inlining.h"

#include "symbols/search/debug_file.h"

#include "symbols/demangle.h"

#include <dwarf.h>

// A static C++ function can lack a linker name, and then has only the last word of its own.
static bool is_named(Dwarf_Die *function, const char *wanted)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    if (name)
        return name_is_meant_by(name, wanted);
    name = dwarf_diename(function);
    size_t end = length_before_parameters(wanted), length = name ? strlen(name) : 0;
    return length && length <= end && !memcmp(wanted + end - length, name, length) &&
           (length == end || wanted[end - length - 1] == ':');
}

// GCC describes a function's split-off part as inlined into that very function.
static bool inlines(Dwarf_Die *scope, const char *wanted)
{
    int tag = dwarf_tag(scope);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram) && is_named(scope, wanted))
        return tag == DW_TAG_inlined_subroutine;
    Dwarf_Die child;
    for (int status = dwarf_child(scope, &child); status == 0;
         status = dwarf_siblingof(&child, &child))
        if (inlines(&child, wanted))
            return true;
    return false;
}

bool module_has_inlined(const struct module *module, char *const *symbol_paths, const char *wanted,
                        const struct function *copy)
{
    CLEANUP(elf_file) struct elf_file holder = {0};
    Dwarf *dwarf = dwarf_open_for(module->path, &module->file, symbol_paths, &holder);
    bool is_inlined = false;
    Dwarf_Die root;
    for (Dwarf_CU *unit = NULL;
         !is_inlined && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
        is_inlined = (!copy || dwarf_haspc(&root, copy->start) == 1) && inlines(&root, wanted);
    dwarf_end(dwarf);
    return is_inlined;
}
