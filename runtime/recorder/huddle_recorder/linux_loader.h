// linux_loader.h: how a copy learns of its start and end, of forks and of unloads.
#pragma once

#include "copy.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

// A child keeps the first calls that led to it, but the counts so far are its parent's.
LOCAL void after_fork(void)
{
    struct recording *recording = the_recording();
    for (uintptr_t number = 0; recording && number < recording->entry_count; number++) {
        struct entry *entry = entry_numbered(recording, number);
        if (entry && entry->count)
            entry->count = 0;
    }
}

// Priority 101 is the first that is open to programs, and so the last among destructors.
__attribute__((constructor(101))) LOCAL void on_load(void)
{
    copy_loaded();
    pthread_atfork(NULL, NULL, after_fork);
}

__attribute__((destructor(101))) LOCAL void on_unload(void)
{
#ifdef __GLIBC__
    // The libraries' destructors are still to come, and glibc runs this after them.
    if (own_module && own_module->image.is_program && atexit(copy_unloaded) == 0)
        return;
#endif
    copy_unloaded();
}

// A library with a copy of its own notices unloads as it starts. This is for those with none.
#ifdef __GLIBC__
#pragma weak dlsym // it was in libdl before glibc 2.34
EXTERN __attribute__((weak, visibility("default"))) UNTRACED int dlclose(void *library)
{
    int (*next)(void *) = NULL;
    if (dlsym)
        *(void **)&next = dlsym(RTLD_NEXT, "dlclose");
    int result = next ? next(library) : 0; // a static program leaves it loaded
    struct interruption saved;
    if (the_recording() && enter(&saved)) {
        notice_unloads(the_recording());
        leave(&saved);
    }
    return result;
}
#endif
