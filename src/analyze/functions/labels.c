#include "analyze/functions/labels.h"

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

static const char *origin_of(const struct profile *profile, uint32_t function)
{
    const char *source = profile->functions[function].symbol.source;
    return source ? source : module_label(profile, function);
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

static void tell_namesakes_apart(struct labels *labels, const struct profile *profile)
{
    AUTO_MAP struct name_map *namesakes = repeated_names(labels->names);
    AUTO_ARRAY const char **plain = NULL;
    for (uint32_t i = 0; i < arrlenu(labels->names); i++) {
        arrput(plain, labels->names[i]);
        if (shgeti(namesakes, plain[i]) < 0)
            continue;
        AUTO_FREE char *name = text_format("%s [%s]", plain[i], origin_of(profile, i));
        labels->names[i] = arena_strdup(&labels->arena, name);
    }
    AUTO_MAP struct name_map *repeated = repeated_names(labels->names);
    for (uint32_t i = 0; i < arrlenu(plain); i++) {
        if (shgeti(repeated, labels->names[i]) < 0)
            continue;
        AUTO_FREE char *name =
            text_format("%s [0x%" PRIx64 "]", plain[i], profile->functions[i].symbol.start);
        labels->names[i] = arena_strdup(&labels->arena, name);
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

void labels_cleanup(struct labels *labels)
{
    arrfree(labels->names);
    arena_cleanup(&labels->arena);
}
