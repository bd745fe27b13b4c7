#include "capture/profile.h"

#include "base/array.h"

uint32_t profile_add_module(struct profile *profile, const struct profile_module *module)
{
    struct profile_module copy = *module;
    copy.path = arena_strdup(&profile->arena, module->path);
    arrput(profile->modules, copy);
    return (uint32_t)arrlen(profile->modules) - 1;
}

uint32_t profile_add_function(struct profile *profile, uint32_t module,
                              const struct function *symbol)
{
    struct profile_function copy = {.module = module, .symbol = *symbol};
    copy.symbol.names = arena_alloc(&profile->arena, symbol->name_count * sizeof *symbol->names);
    for (uint32_t i = 0; i < symbol->name_count; i++)
        copy.symbol.names[i] = arena_strdup(&profile->arena, symbol->names[i]);
    if (symbol->source)
        copy.symbol.source = arena_strdup(&profile->arena, symbol->source);
    arrput(profile->functions, copy);
    return (uint32_t)arrlen(profile->functions) - 1;
}

bool profile_is_empty(const struct profile *profile)
{
    return !arrlen(profile->first_calls) && !arrlen(profile->calls) && !arrlen(profile->samples);
}

void profile_cleanup(struct profile *profile)
{
    arrfree(profile->modules);
    arrfree(profile->functions);
    arrfree(profile->first_calls);
    arrfree(profile->calls);
    arrfree(profile->uncounted);
    arrfree(profile->frames);
    arrfree(profile->samples);
    arena_cleanup(&profile->arena);
}

void profiles_cleanup(struct profile **profiles)
{
    EACH (profile, *profiles)
        profile_cleanup(profile);
    arrfree(*profiles);
}
