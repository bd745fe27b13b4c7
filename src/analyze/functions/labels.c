#include "analyze/functions/labels.h"

#include "analyze/functions/pairing.h"
#include "base/array.h"
#include "base/files/path.h"
#include "base/text.h"
#include "symbols/demangle.h"

#include <inttypes.h>

const char *module_label(const struct profile *profile, uint32_t function)
{
    return path_name(profile->modules[profile->functions[function].module].path);
}

static char *plain_label(const struct function *symbol, enum label_flags flags)
{
    if (!symbol->name_count)
        return text_format("0x%" PRIx64, symbol->start);
    if (flags & LABELS_BRIEF)
        return demangle_without_parameters(symbol->names[0]);
    return flags & LABELS_DEMANGLED ? demangle(symbol->names[0]) : must_strdup(symbol->names[0]);
}

// The set of the names that an array has more than once.
static struct name_map *repeated_names(const char *const *names)
{
    AUTO_MAP struct name_map *seen = NULL;
    struct name_map *repeated = NULL;
    EACH (name, names)
        if (!name_map_add(&seen, *name))
            name_map_add(&repeated, *name);
    return repeated;
}

enum qualifier {
    BY_ORIGIN,
    BY_ADDRESS,
    BY_LINKER_NAME,
    BY_NUMBER,
    QUALIFIERS,
};

static char *qualifier_of(const struct profile *profile, uint32_t function, enum qualifier kind)
{
    const struct function *symbol = &profile->functions[function].symbol;
    if (kind == BY_ORIGIN)
        return must_strdup(symbol->source ?: module_label(profile, function));
    if (kind == BY_ADDRESS && symbol->size)
        return text_format("0x%" PRIx64, symbol->start);
    return kind <= BY_LINKER_NAME && symbol->name_count ? must_strdup(symbol->names[0])
                                                        : text_format("#%u", function);
}

static void tell_namesakes_apart(struct labels *labels, const struct profile *profile)
{
    AUTO_ARRAY const char **plain = NULL;
    EACH (name, labels->names)
        arrput(plain, *name);
    for (enum qualifier kind = 0; kind < QUALIFIERS; kind++) {
        AUTO_MAP struct name_map *repeated = repeated_names(labels->names);
        if (!repeated)
            break;
        for (uint32_t i = 0; i < arrlenu(plain); i++) {
            if (shgeti(repeated, labels->names[i]) < 0)
                continue;
            AUTO_FREE char *qualifier = qualifier_of(profile, i, kind);
            AUTO_FREE char *name = text_format("%s [%s]", plain[i], qualifier);
            labels->names[i] = arena_strdup(&labels->arena, name);
        }
    }
}

struct labels labels_of(const struct profile *profile, enum label_flags flags)
{
    struct labels labels = {0};
    EACH (function, profile->functions) {
        AUTO_FREE char *name = plain_label(&function->symbol, flags);
        arrput(labels.names, arena_strdup(&labels.arena, name));
    }
    if (flags & LABELS_DISTINCT)
        tell_namesakes_apart(&labels, profile);
    return labels;
}

// The functions of both are labelled as those of one profile, in which each pair is one function.
void labels_of_both(const struct profile *profile, const struct profile *baseline,
                    enum label_flags flags, struct labels *out, struct labels *baseline_out)
{
    AUTO_ARRAY struct profile_module *modules = NULL;
    AUTO_ARRAY struct profile_function *functions = NULL;
    EACH (module, profile->modules)
        arrput(modules, *module);
    EACH (module, baseline->modules)
        arrput(modules, *module);
    AUTO_FREE uint32_t *partners = functions_pair(profile, baseline);
    AUTO_FREE size_t *places = must_calloc(arrlenu(baseline->functions), sizeof *places); // plus 1
    for (size_t i = 0; i < arrlenu(profile->functions); i++) {
        arrput(functions, profile->functions[i]);
        if (partners[i] != NO_FUNCTION)
            places[partners[i]] = arrlenu(functions);
    }
    for (size_t i = 0; i < arrlenu(baseline->functions); i++) {
        if (places[i])
            continue;
        arrput(functions, baseline->functions[i]);
        arrlast(functions).module += (uint32_t)arrlen(profile->modules);
        places[i] = arrlenu(functions);
    }

    *out = labels_of(&(struct profile){.modules = modules, .functions = functions},
                     flags | LABELS_DISTINCT);
    *baseline_out = (struct labels){0};
    for (size_t i = 0; i < arrlenu(baseline->functions); i++)
        arrput(baseline_out->names, arena_strdup(&baseline_out->arena, out->names[places[i] - 1]));
    arrsetlen(out->names, arrlenu(profile->functions));
}

void labels_cleanup(struct labels *labels)
{
    arrfree(labels->names);
    arena_cleanup(&labels->arena);
}
