// modules.h: the list of programs and libraries, which may come and go.
#pragma once

#include "system.h"

LOCAL struct module *newest_module(struct recording *recording)
{
    return (struct module *)LOAD(&recording->newest_module);
}

LOCAL bool is_image_of(const struct module *module, const struct image *image)
{
    return module->image.start == image->start && module->image.fingerprint == image->fingerprint;
}

// Another library may come to lie where one was unloaded.
LOCAL void notice_unloads(struct recording *recording)
{
    struct image image;
    for (struct module *module = newest_module(recording); module; module = module->older)
        if (LOAD(&module->is_loaded) &&
            !(find_image(module->image.start, &image) && is_image_of(module, &image)))
            STORE(&module->is_loaded, false);
}

// Returns `fresh`, unless another thread has just added the same.
LOCAL struct module *add_module(struct recording *recording, struct module *fresh)
{
    fresh->is_loaded = true;
    do {
        fresh->older = newest_module(recording);
        fresh->number = fresh->older ? fresh->older->number + 1 : 1;
        fresh->first_load = fresh;
        for (struct module *module = fresh->older; module; module = module->older) {
            if (is_image_of(module, &fresh->image) && same_text(module->id.at, fresh->id.at)) {
                STORE(&module->is_loaded, true);
                return module;
            }
            if (same_text(module->id.at, fresh->id.at) &&
                same_text(module->path.at, fresh->path.at))
                fresh->first_load = module;
        }
    } while (!REPLACE(&recording->newest_module, (uintptr_t)fresh->older, (uintptr_t)fresh));
    return fresh;
}

// A module is described when it is first met, as it may be gone when the capture is written.
LOCAL struct module *module_holding(struct recording *recording, uintptr_t address)
{
    for (struct module *module = newest_module(recording); module; module = module->older)
        if (address >= module->image.start && address < module->image.end &&
            LOAD(&module->is_loaded))
            return module;
    struct module *fresh = address ? (struct module *)pages_new(sizeof *fresh) : NULL;
    struct module *module = &recording->nowhere;
    if (fresh && find_image(address, &fresh->image)) {
        describe(fresh);
        module = add_module(recording, fresh);
    }
    if (fresh && fresh != module)
        pages_free(fresh, sizeof *fresh);
    return module;
}
