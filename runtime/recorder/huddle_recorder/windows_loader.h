// windows_loader.h: how a copy learns that its module starts and ends.
#pragma once

#include "copy.h"
#include "kernel32.h"

LOCAL void __stdcall on_main_thread_end(void *unused)
{
    (void)unused;
    write_at_exit();
}

// The loader calls a TLS callback before any constructor, and also on a bare ExitProcess().
LOCAL void __stdcall on_loader_event(void *module, dword event, void *unused)
{
    (void)unused;
    if (event == PROCESS_ATTACH && module == GetModuleHandleW(NULL))
        FlsSetValue(FlsAlloc(on_main_thread_end), module); // Wine tells only DLLs of the detach
    if (event == PROCESS_ATTACH)
        copy_loaded();
    if (event == PROCESS_DETACH)
        copy_unloaded();
}

typedef void(__stdcall *loader_callback)(void *, dword, void *);
EXTERN const loader_callback huddle_recorder_callback;
#ifdef _MSC_VER
#ifdef _WIN64
#define C_NAME(name) name
#else
#define C_NAME(name) "_" name
#endif
#pragma comment(linker, "/include:" C_NAME("_tls_used"))
#pragma comment(linker, "/include:" C_NAME("huddle_recorder_callback"))
#pragma section(".CRT$XLY", read)
__declspec(allocate(".CRT$XLY"))
#else
__attribute__((section(".CRT$XLY"), used))
#endif
    const loader_callback huddle_recorder_callback = on_loader_event;

// The C runtime has the TLS directory that lists such callbacks. This one is for modules with none.
#if defined(_MSC_VER) && defined(__clang__)
static dword tls_index;
static const loader_callback tls_callbacks[] = {on_loader_event, NULL};
struct tls_directory {
    const void *start, *end, *index, *callbacks;
    dword zero_fill, flags;
};
EXTERN const struct tls_directory huddle_recorder_tls;
KEPT const struct tls_directory huddle_recorder_tls = {
    &tls_index, &tls_index + 1, &tls_index, tls_callbacks, 0, 0};
#pragma comment(linker, "/alternatename:" C_NAME("_tls_used") "=" C_NAME("huddle_recorder_tls"))
#endif
