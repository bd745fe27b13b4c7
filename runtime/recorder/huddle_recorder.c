// huddle_recorder.c: records which functions run, for `huddle order`.
// SPDX-License-Identifier: 0BSD
//
// Add this file to each program and library, and compile their code with
//     Clang: -finstrument-functions-after-inlining       GCC: -finstrument-functions
// It needs only the folder huddle_recorder/ beside it, which has its parts, and compiles as C or
// C++. huddle/recorder.h describes the three functions that a program may call.
//
// A hook is known by its own return address, its site, and not by the function address that the
// compiler passes. That one may be a PLT entry, a thunk or a function that was inlined; the site
// always lies in the code that really runs. huddle finds the function around it later.
#if !defined(_WIN32) && !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif

#ifdef _WIN32
#include "huddle_recorder/windows_images.h"
#include "huddle_recorder/windows_loader.h"
#else
#include "huddle_recorder/linux_images.h"
#include "huddle_recorder/linux_loader.h"
#endif

// g++ has declared two of these already, and will not hear of another visibility.
#if defined(__cplusplus) && defined(__ELF__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wattributes"
__asm__(".protected __cyg_profile_func_enter, __cyg_profile_func_exit");
#endif

PUBLIC void __cyg_profile_func_enter(void *function, void *caller);
PUBLIC void __cyg_profile_func_exit(void *function, void *caller);
PUBLIC void __cyg_profile_func_enter_bare(void);
PUBLIC int huddle_recorder_finish(const char *path);
PUBLIC int huddle_recorder_write(const char *path);
PUBLIC void huddle_recorder_count_calls(int on);

LOCAL NOINLINE void note_new_call(uintptr_t site, uintptr_t caller)
{
    struct interruption saved;
    if (!enter(&saved))
        return;
    struct recording *recording = the_recording();
    if (recording && !LOAD(&recording->is_stopped)) {
        bool counts = LOAD(&recording->is_counting);
        struct entry *entry = add_entry(recording, site, counts ? caller : 0, saved.thread);
        if (entry && counts)
            COUNT_ONE(&entry->count);
    }
    leave(&saved);
}

LOCAL inline void note_call(uintptr_t site, uintptr_t caller)
{
    struct recording *recording = the_recording();
    if (recording && LOAD(&recording->is_stopped))
        return;
    word *link;
    bool counts = recording && LOAD(&recording->is_counting);
    struct entry *entry =
        recording ? find_entry(recording, site, counts ? caller : 0, &link) : NULL;
    if (!entry)
        note_new_call(site, caller);
    else if (counts)
        COUNT_ONE(&entry->count);
}

PUBLIC void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function;
    note_call(RETURN_ADDRESS(), (uintptr_t)caller);
}

PUBLIC void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function, (void)caller;
}

// For Clang's -finstrument-function-entry-bare, which does not say who called.
PUBLIC void __cyg_profile_func_enter_bare(void)
{
    note_call(RETURN_ADDRESS(), 0);
}

PUBLIC int huddle_recorder_finish(const char *path)
{
    return write_now(path, true);
}

PUBLIC int huddle_recorder_write(const char *path)
{
    return write_now(path, false);
}

PUBLIC void huddle_recorder_count_calls(int on)
{
    struct interruption saved;
    if (!enter(&saved))
        return;
    if (the_recording())
        STORE(&the_recording()->is_counting, on != 0);
    leave(&saved);
}
