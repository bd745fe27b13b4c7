// module_profile.h: a profile sorted by module, so that ordering one takes no time for the others.
#pragma once

#include "capture/profile.h"

// What a profile says of one module. Its functions are numbered from 0, in the profile's order,
// and NO_FUNCTION stands for all those of other modules.
struct module_profile {
    const struct profile *profile;
    const struct profile_module *module;

    // Arrays.
    struct function *functions; // the names are borrowed
    uint32_t *first_calls;
    struct program_run *runs; // those that ran some of it
    uint32_t *calls;          // indexes of the profile's that have an end in it
    struct module_profile_frame {
        uint32_t function, caller;
        double count; // as calls
    } * frames;       // likewise, callers first

    const uint32_t *numbers; // of each of the profile's functions in its own module's profile
};

struct module_profiles {
    struct module_profile *of_module; // array
    uint32_t *numbers;
};

struct module_profiles module_profiles_of(const struct profile *profile); // which must outlive them
void module_profiles_cleanup(struct module_profiles *module_profiles);

// The number here of one of the profile's functions.
static inline uint32_t module_profile_number(const struct module_profile *module, uint32_t function)
{
    const struct profile *profile = module->profile;
    bool is_own = &profile->modules[profile->functions[function].module] == module->module;
    return is_own ? module->numbers[function] : NO_FUNCTION;
}
