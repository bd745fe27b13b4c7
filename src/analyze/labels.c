#include "analyze/labels.h"

#include "base/array.h"
#include "base/path.h"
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

static char *origin_of(const struct profile *profile, uint32_t function)
{
    const char *source = profile->functions[function].symbol.source;
    return must_strdup(source ? source : module_label(profile, function));
}

static char *address_of(const struct profile *profile, uint32_t function)
{
    return text_format("0x%" PRIx64, profile->functions[function].symbol.start);
}

static void tell_namesakes_apart(struct labels *labels, const struct profile *profile,
                                 char *(*detail_of)(const struct profile *, uint32_t))
{
    AUTO_MAP struct name_map *seen = NULL;
    AUTO_MAP struct name_map *shared = NULL;
    EACH (name, labels->names)
        if (!name_map_add(&seen, *name))
            name_map_add(&shared, *name);
    EACH (name, labels->names) {
        if (shgeti(shared, *name) < 0)
            continue;
        AUTO_FREE char *detail = detail_of(profile, (uint32_t)(name - labels->names));
        AUTO_FREE char *longer = text_format("%s [%s]", *name, detail);
        *name = arena_strdup(&labels->arena, longer);
    }
}

struct labels labels_of(const struct profile *profile, enum label_flags flags)
{
    struct labels labels = {0};
    EACH (function, profile->functions) {
        AUTO_FREE char *name = plain_label(&function->symbol, flags);
        arrput(labels.names, arena_strdup(&labels.arena, name));
    }
    if (flags & LABELS_DISTINCT) {
        tell_namesakes_apart(&labels, profile, origin_of);
        tell_namesakes_apart(&labels, profile, address_of);
    }
    return labels;
}

void labels_cleanup(struct labels *labels)
{
    arrfree(labels->names);
    arena_cleanup(&labels->arena);
}
