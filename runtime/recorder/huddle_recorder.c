// huddle_recorder.c: records which functions run, for `huddle order`.
// SPDX-License-Identifier: 0BSD
//
// Add this file to each program and library, and compile their code with
//     Clang: -finstrument-functions-after-inlining       GCC: -finstrument-functions
// It stands alone. huddle/recorder.h describes the three functions that a program may call.
//
// A hook is known by its own return address, its site, and not by the function address that the
// compiler passes. That one may be a PLT entry, a thunk or a function that was inlined; the site
// always lies in the code that really runs. huddle finds the function around it later.
//
// All copies of this file in a process share one recording. That is in pages of its own and points
// into no module, so it outlives any of them.
//
// The parts: the compiler, the recording, the system (Windows, then ELF), modules, entries, the
// capture file, and the life of a copy.
#if !defined(_WIN32) && !defined(_GNU_SOURCE)
#define _GNU_SOURCE
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// ---- The compiler ----

// An atomic number or pointer.
typedef volatile uintptr_t word;

#if defined(__GNUC__) || defined(__clang__)
#define UNTRACED __attribute__((no_instrument_function))
#define NOINLINE __attribute__((noinline))
#define KEPT __attribute__((used))
#define RETURN_ADDRESS() ((uintptr_t)__builtin_return_address(0))
#define LOAD(at) __atomic_load_n(at, __ATOMIC_ACQUIRE)
#define STORE(at, value) __atomic_store_n(at, value, __ATOMIC_RELEASE)
#define REPLACE(at, old, value) __sync_bool_compare_and_swap(at, old, value)
#define COUNT_ONE(at) __atomic_fetch_add(at, 1, __ATOMIC_RELAXED)
typedef uint64_t counter __attribute__((aligned(8)));
#else // MSVC, where volatile orders loads and stores on x86 and x64
#include <intrin.h>
#define UNTRACED
#define NOINLINE __declspec(noinline)
#define KEPT
#define RETURN_ADDRESS() ((uintptr_t)_ReturnAddress())
#define LOAD(at) (*(at))
#define STORE(at, value) (*(at) = (value))
#define REPLACE(at, old, value)                                                             \
    (_InterlockedCompareExchangePointer((void *volatile *)(at), (void *)(uintptr_t)(value), \
                                        (void *)(uintptr_t)(old)) == (void *)(uintptr_t)(old))
#define COUNT_ONE(at) \
    for (__int64 was = *(at); _InterlockedCompareExchange64(at, was + 1, was) != was; was = *(at))
typedef volatile __int64 counter;
#endif

#define LOCAL static UNTRACED

// Protected, so that a library calls its own hooks and not the empty ones that glibc exports.
#ifdef _WIN32
#define PUBLIC UNTRACED NOINLINE KEPT
#else
#define PUBLIC UNTRACED NOINLINE KEPT __attribute__((visibility("protected")))
#endif

PUBLIC void __cyg_profile_func_enter(void *function, void *caller);
PUBLIC void __cyg_profile_func_exit(void *function, void *caller);
PUBLIC void __cyg_profile_func_enter_bare(void);
PUBLIC int huddle_recorder_finish(const char *path);
PUBLIC int huddle_recorder_write(const char *path);
PUBLIC void huddle_recorder_count_calls(int on);

// Returns the value before.
LOCAL uintptr_t add_to(word *at, intptr_t amount)
{
    for (;;) {
        uintptr_t before = LOAD(at);
        if (REPLACE(at, before, before + (uintptr_t)amount))
            return before;
    }
}

// ---- The recording ----

// How copies find it. The number changes with the layout of the structs below.
#define RECORDING_NAME "huddle-recording-1-"

enum {
    TEXT_BYTES = 4096,
    ROOT_BITS = 16,
    BLOCK_ENTRIES = 1 << 15,
    BLOCKS = 1 << 16, // for 2^31 entries, so memory runs out first
    CHUNK_HEADER_BYTES = 20,
    CHUNK_BYTES = 1 << 16,
};

// Zeroed, it is empty. It always ends in a NUL, and what does not fit is left off.
struct text {
    size_t size;
    char at[TEXT_BYTES];
};

// A program or library as it lies in memory.
struct image {
    uintptr_t start, end;
    uintptr_t bias;       // an address less this is a link-time address, or an RVA
    uint32_t fingerprint; // tells it from another that is loaded there later
    bool is_program;
    const void *headers; // these last only while it is loaded
    size_t header_count;
    const char *name;
};

struct module {
    word is_loaded, has_hooks;
    struct image image;
    struct module *older;
    struct module *first_load; // of the same file: itself, unless it came back at a new address
    uintptr_t number;          // from 1
    struct text path, id;
};

// The calls of one hook from one place, which is 0 unless they are counted. Entries are numbered
// in the order that they were made. They also form a hash trie, which grows by a single atomic
// store, never moves and is never full.
struct entry {
    uintptr_t site, caller;
    struct module *module, *caller_module;
    counter count;
    word children[4];
    word is_ready;
    uint64_t time_ns;
    uint32_t thread;
};

struct recording {
    word is_counting, is_stopped, is_finished, has_settings, lacked_memory;
    word copies; // of this file, that are loaded
    word newest_module, entry_count;
    bool is_shared;
    uint32_t process;
    uint64_t start_ns, start_time;
    struct text name, folder, output;
    struct module nowhere; // for callers in no file
    uint32_t crc_table[256];
    word roots[1 << ROOT_BITS], blocks[BLOCKS];
};

static word joined; // the recording, once this copy has found it

LOCAL struct recording *the_recording(void)
{
    return (struct recording *)LOAD(&joined);
}

LOCAL void append_char(struct text *text, char c)
{
    if (text->size < TEXT_BYTES - 1)
        text->at[text->size++] = c;
    text->at[text->size] = '\0';
}

LOCAL void append(struct text *text, const char *more)
{
    while (*more)
        append_char(text, *more++);
}

LOCAL void cut_to(struct text *text, size_t size)
{
    text->at[text->size = size] = '\0';
}

#define DECIMAL "0123456789", 10
#define HEX "0123456789abcdef", 16
#define UPPER_HEX "0123456789ABCDEF", 16

LOCAL void append_number(struct text *text, uintptr_t number, const char *digits, unsigned base,
                         int width)
{
    if (number >= base || width > 1)
        append_number(text, number / base, digits, base, width - 1);
    append_char(text, digits[number % base]);
}

LOCAL bool same_text(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return *a == *b;
}

LOCAL const char *file_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

LOCAL uint32_t crc_of(uint32_t crc, const void *bytes, size_t size)
{
    const uint32_t *table = the_recording()->crc_table;
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ ((const uint8_t *)bytes)[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

// What the recorder has to put back before the program goes on.
struct interruption {
    uint32_t thread;
    int error;
    uint64_t signals;
};

LOCAL void copy_loaded(void);
LOCAL void copy_unloaded(void);
LOCAL void write_at_exit(void);

#ifdef _WIN32
// ---- The system: Windows ----
//
// It uses neither the SDK's headers nor a C runtime, so it builds wherever kernel32 can be linked.

#define KERNEL32(type) __declspec(dllimport) type __stdcall
typedef unsigned long dword;
KERNEL32(int) CloseHandle(void *);
KERNEL32(void *) CreateFileMappingA(void *, void *, dword, dword, dword, const char *);
KERNEL32(void *) CreateFileW(const wchar_t *, dword, dword, void *, dword, dword, void *);
KERNEL32(int) DeleteFileW(const wchar_t *);
KERNEL32(dword) FlsAlloc(void(__stdcall *)(void *));
KERNEL32(int) FlsSetValue(dword, void *);
KERNEL32(dword) FormatMessageA(dword, const void *, dword, dword, char *, dword, void *);
KERNEL32(dword) GetCurrentDirectoryW(dword, wchar_t *);
KERNEL32(dword) GetCurrentProcessId(void);
KERNEL32(dword) GetCurrentThreadId(void);
KERNEL32(dword) GetEnvironmentVariableW(const wchar_t *, wchar_t *, dword);
KERNEL32(dword) GetLastError(void);
KERNEL32(dword) GetModuleFileNameW(void *, wchar_t *, dword);
KERNEL32(void *) GetModuleHandleW(const wchar_t *);
KERNEL32(void *) GetStdHandle(dword);
KERNEL32(void) GetSystemTimeAsFileTime(uint64_t *);
KERNEL32(void *) MapViewOfFile(void *, dword, dword, dword, uintptr_t);
KERNEL32(int) MoveFileExW(const wchar_t *, const wchar_t *, dword);
KERNEL32(int) MultiByteToWideChar(unsigned, dword, const char *, int, wchar_t *, int);
KERNEL32(void) OutputDebugStringA(const char *);
KERNEL32(int) QueryPerformanceCounter(int64_t *);
KERNEL32(int) QueryPerformanceFrequency(int64_t *);
KERNEL32(void *) RtlPcToFileHeader(void *, void **);
KERNEL32(void) SetLastError(dword);
KERNEL32(void *) VirtualAlloc(void *, uintptr_t, dword, dword);
KERNEL32(int) VirtualFree(void *, uintptr_t, dword);
KERNEL32(int)
WideCharToMultiByte(unsigned, dword, const wchar_t *, int, char *, int, const char *, int *);
KERNEL32(int) WriteFile(void *, const void *, dword, dword *, void *);

enum {
    UTF8 = 65001,
    READ_WRITE = 4,
    COMMIT_AND_RESERVE = 0x3000,
    RELEASE = 0x8000,
    MAP_FOR_WRITING = 2,
    OPEN_FOR_WRITING = 0x40000000,
    CREATE_OR_EMPTY = 2,
    REPLACE_EXISTING = 1,
    SYSTEM_MESSAGE_ON_ONE_LINE = 0x12ff,
    STANDARD_ERROR = -12,
    PROCESS_DETACH = 0,
    PROCESS_ATTACH = 1,
    WIDE_CHARS = TEXT_BYTES / 4, // two such buffers would need a stack probe, from the C runtime
};

LOCAL void *pages_new(size_t size)
{
    return VirtualAlloc(NULL, size, COMMIT_AND_RESERVE, READ_WRITE);
}

LOCAL void pages_free(void *pages, size_t size)
{
    (void)size;
    VirtualFree(pages, 0, RELEASE);
}

LOCAL void interrupt(struct interruption *saved)
{
    saved->error = (int)GetLastError();
    saved->thread = GetCurrentThreadId();
}

LOCAL void resume(const struct interruption *saved)
{
    SetLastError((dword)saved->error);
}

LOCAL uint32_t process_id(void)
{
    return GetCurrentProcessId();
}

// x86 divides 64 bits only with the help of the C runtime.
LOCAL uint64_t divide(uint64_t number, uint64_t divisor, uint64_t *rest)
{
    *rest = 0;
    for (int bit = 0; bit < 64; bit++) {
        *rest = *rest << 1 | number >> 63;
        number <<= 1;
        if (*rest >= divisor) {
            *rest -= divisor;
            number |= 1;
        }
    }
    return number;
}

LOCAL uint64_t now_ns(void)
{
    int64_t ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    uint64_t rest, seconds = divide((uint64_t)ticks, (uint64_t)rate, &rest);
    return seconds * 1000000000 + divide(rest * 1000000000, (uint64_t)rate, &rest);
}

LOCAL uint64_t seconds_since_1970(void)
{
    uint64_t since_1601, rest;
    GetSystemTimeAsFileTime(&since_1601);
    return divide(since_1601, 10000000, &rest) - 11644473600;
}

// Appends the result of a call that returned `length`, as UTF-8 with forward slashes.
LOCAL void append_wide(struct text *text, const wchar_t *wide, dword length)
{
    if (length == 0 || length >= WIDE_CHARS)
        return;
    char *added = text->at + text->size;
    int room = (int)(TEXT_BYTES - 1 - text->size);
    int size = WideCharToMultiByte(UTF8, 0, wide, (int)length, added, room, NULL, NULL);
    cut_to(text, text->size + (size_t)size);
    for (; *added; added++)
        if (*added == '\\')
            *added = '/';
}

LOCAL NOINLINE bool append_variable(struct text *text, const char *name)
{
    wchar_t wide_name[32], value[WIDE_CHARS];
    MultiByteToWideChar(UTF8, 0, name, -1, wide_name, 32);
    append_wide(text, value, GetEnvironmentVariableW(wide_name, value, WIDE_CHARS));
    return true;
}

LOCAL NOINLINE void append_default_folder(struct text *text)
{
    wchar_t folder[WIDE_CHARS];
    append_wide(text, folder, GetCurrentDirectoryW(WIDE_CHARS, folder));
}

LOCAL NOINLINE void append_module_path(struct text *text, void *base)
{
    wchar_t path[WIDE_CHARS];
    append_wide(text, path, GetModuleFileNameW(base, path, WIDE_CHARS));
}

LOCAL void append_program(struct text *text)
{
    append_module_path(text, NULL);
}

LOCAL bool is_separator(char c)
{
    return c == '/' || c == '\\';
}

LOCAL bool is_absolute(const char *path)
{
    return is_separator(path[0]) || (path[0] && path[1] == ':');
}

// Returns the process's recording, which is `fresh` if it had none. A named mapping points to it.
LOCAL struct recording *share(struct recording *fresh, struct text *name)
{
    append(name, RECORDING_NAME);
    append_number(name, process_id(), DECIMAL, 1);
    void *mapping = CreateFileMappingA((void *)-1, NULL, READ_WRITE, 0, sizeof(word), name->at);
    word *shared = mapping ? (word *)MapViewOfFile(mapping, MAP_FOR_WRITING, 0, 0, 0) : NULL;
    fresh->is_shared = shared != NULL;
    return !shared || REPLACE(shared, 0, (uintptr_t)fresh) ? fresh
                                                           : (struct recording *)LOAD(shared);
}

// Offsets from the PE signature, and in a debug directory entry and its CodeView record.
enum {
    PE_SIGNATURE_AT = 0x3c,
    PE_TIME_STAMP = 8,
    PE_IMAGE_SIZE = 80,
    PE_DEBUG_DIRECTORY = sizeof(void *) == 8 ? 184 : 168,
    DEBUG_ENTRY_BYTES = 28,
    DEBUG_TYPE = 12,
    DEBUG_ADDRESS = 20,
    TYPE_CODEVIEW = 2,
    CODEVIEW_RSDS = 0x53445352,
    CODEVIEW_GUID = 4,
    CODEVIEW_AGE = 20,
};

LOCAL uint32_t field(const uint8_t *at)
{
    return at[0] | at[1] << 8 | at[2] << 16 | (uint32_t)at[3] << 24;
}

LOCAL const uint8_t *codeview_record(const struct image *image)
{
    const uint8_t *base = (const uint8_t *)image->start;
    const uint8_t *directory = (const uint8_t *)image->headers + PE_DEBUG_DIRECTORY;
    for (uint32_t at = 0; at + DEBUG_ENTRY_BYTES <= field(directory + 4); at += DEBUG_ENTRY_BYTES) {
        const uint8_t *entry = base + field(directory) + at;
        const uint8_t *record = base + field(entry + DEBUG_ADDRESS);
        if (field(entry + DEBUG_TYPE) == TYPE_CODEVIEW && field(record) == CODEVIEW_RSDS)
            return record;
    }
    return NULL;
}

LOCAL bool find_image(uintptr_t address, struct image *image)
{
    void *found;
    const uint8_t *base = (const uint8_t *)RtlPcToFileHeader((void *)address, &found);
    if (!base)
        return false;
    const uint8_t *header = base + field(base + PE_SIGNATURE_AT);
    image->start = image->bias = (uintptr_t)base;
    image->end = image->start + field(header + PE_IMAGE_SIZE);
    image->headers = header;
    image->is_program = base == GetModuleHandleW(NULL);
    const uint8_t *record = codeview_record(image);
    image->fingerprint =
        record ? crc_of(0, record, CODEVIEW_AGE + 4) : crc_of(0, header, PE_DEBUG_DIRECTORY);
    return true;
}

LOCAL void describe(struct module *module, uintptr_t address)
{
    (void)address;
    append_module_path(&module->path, (void *)module->image.start);
    const uint8_t *header = (const uint8_t *)module->image.headers;
    const uint8_t *record = codeview_record(&module->image);
    append(&module->id, record ? "pdb:" : "pe:");
    if (!record) {
        append_number(&module->id, field(header + PE_TIME_STAMP), UPPER_HEX, 8);
        append_number(&module->id, field(header + PE_IMAGE_SIZE), HEX, 1);
        return;
    }
    static const uint8_t guid_order[16] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (int i = 0; i < 16; i++)
        append_number(&module->id, record[CODEVIEW_GUID + guid_order[i]], UPPER_HEX, 2);
    append_number(&module->id, field(record + CODEVIEW_AGE), UPPER_HEX, 1);
}

struct file {
    void *handle;
    wchar_t path[TEXT_BYTES], draft[TEXT_BYTES];
};

LOCAL bool file_create(struct file *file, const char *path, const char *draft)
{
    MultiByteToWideChar(UTF8, 0, path, -1, file->path, TEXT_BYTES);
    MultiByteToWideChar(UTF8, 0, draft, -1, file->draft, TEXT_BYTES);
    file->handle = CreateFileW(file->draft, OPEN_FOR_WRITING, 0, NULL, CREATE_OR_EMPTY, 0, NULL);
    return file->handle != (void *)-1;
}

LOCAL bool file_append(struct file *file, const uint8_t *bytes, size_t size)
{
    dword written;
    return WriteFile(file->handle, bytes, (dword)size, &written, NULL) && written == size;
}

// Moves the draft into place if it is whole, and otherwise deletes it.
LOCAL bool file_close(struct file *file, bool is_whole)
{
    if (CloseHandle(file->handle) && is_whole &&
        MoveFileExW(file->draft, file->path, REPLACE_EXISTING))
        return true;
    dword error = GetLastError();
    DeleteFileW(file->draft);
    SetLastError(error);
    return false;
}

LOCAL void append_last_error(struct text *text)
{
    char message[256];
    dword size = FormatMessageA(SYSTEM_MESSAGE_ON_ONE_LINE, NULL, GetLastError(), 0, message,
                                sizeof message, NULL);
    append(text, size ? message : "unknown error");
}

LOCAL void complain(const char *line, size_t size)
{
    dword written;
    WriteFile(GetStdHandle((dword)STANDARD_ERROR), line, (dword)size, &written, NULL);
    OutputDebugStringA(line);
}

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
KEPT const struct {
    const void *start, *end, *index, *callbacks;
    dword zero_fill, flags;
} huddle_recorder_tls = {&tls_index, &tls_index + 1, &tls_index, tls_callbacks, 0, 0};
#pragma comment(linker, "/alternatename:" C_NAME("_tls_used") "=" C_NAME("huddle_recorder_tls"))
#endif

#else
// ---- The system: Linux and Android ----

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#ifdef __ANDROID__
#include <syslog.h>
#endif

#define SIGNAL_BIT(signal) ((uint64_t)1 << ((signal)-1))

LOCAL void *pages_new(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

LOCAL void pages_free(void *pages, size_t size)
{
    munmap(pages, size);
}

// Signals wait, so that a handler's calls are not taken for the recorder's own. Faults cannot.
LOCAL void interrupt(struct interruption *saved)
{
    static const uint64_t held = ~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
                                   SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS));
    saved->error = errno;
    saved->thread = (uint32_t)syscall(SYS_gettid);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &held, &saved->signals, sizeof held);
}

LOCAL void resume(const struct interruption *saved)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &saved->signals, NULL, sizeof saved->signals);
    errno = saved->error;
}

LOCAL uint32_t process_id(void)
{
    return (uint32_t)getpid();
}

LOCAL uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

LOCAL uint64_t seconds_since_1970(void)
{
    return (uint64_t)time(NULL);
}

// False if it is too early to tell.
LOCAL bool append_variable(struct text *text, const char *name)
{
    const char *value = environ && !getauxval(AT_SECURE) ? getenv(name) : NULL;
    append(text, value ? value : "");
    return environ != NULL;
}

// Reads by bare system calls, as the C library's would let the thread be cancelled in a hook.
struct lines {
    long fd, at, size;
    char buffer[512];
};

LOCAL void lines_open(struct lines *lines, const char *path)
{
    lines->fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    lines->at = lines->size = 0;
}

// Appends what comes before the next `end`. False if there is none.
LOCAL bool lines_next(struct lines *lines, char end, struct text *text)
{
    for (;;) {
        if (lines->at == lines->size) {
            lines->at = 0;
            lines->size = syscall(SYS_read, lines->fd, lines->buffer, sizeof lines->buffer);
        }
        if (lines->size <= 0)
            return false;
        char c = lines->buffer[lines->at++];
        if (c == end)
            return true;
        append_char(text, c);
    }
}

LOCAL void lines_close(struct lines *lines)
{
    if (lines->fd >= 0)
        syscall(SYS_close, lines->fd);
}

// An Android app has its package's name here.
LOCAL void append_program(struct text *text)
{
    struct lines arguments;
    lines_open(&arguments, "/proc/self/cmdline");
    if (!lines_next(&arguments, '\0', text))
        append(text, "program");
    lines_close(&arguments);
}

LOCAL void append_default_folder(struct text *text)
{
#ifdef __ANDROID__
    const uid_t ids_per_user = 100000, first_app_id = 10000;
    if (getuid() % ids_per_user >= first_app_id) {
        append(text, "/data/user/");
        append_number(text, getuid() / ids_per_user, DECIMAL, 1);
        append(text, "/");
        append_program(text);
        cut_to(text, strcspn(text->at, ":")); // a service's process is "package:name"
        append(text, "/cache");
        return;
    }
#endif
    if (getcwd(text->at, TEXT_BYTES))
        text->size = strlen(text->at);
    else
        append(text, ".");
}

LOCAL bool is_separator(char c)
{
    return c == '/';
}

LOCAL bool is_absolute(const char *path)
{
    return *path == '/';
}

// Makes `name`, which has to last, appear in /proc/self/maps.
LOCAL bool show_in_maps(struct recording *recording, const char *name)
{
    const long set_vma = 0x53564d41, anonymous_name = 0;
    if (syscall(SYS_prctl, set_vma, anonymous_name, recording, sizeof *recording, name) == 0)
        return true;
#ifdef __ANDROID__
    return false; // its kernels all have the above, and an old one may kill an app for the below
#else
    long fd = syscall(SYS_memfd_create, name, 1 /* MFD_CLOEXEC */);
    if (fd < 0)
        return false;
    bool is_mapped = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, (int)fd, 0) != MAP_FAILED;
    syscall(SYS_close, fd);
    return is_mapped;
#endif
}

// Returns the process's recording, which is `fresh` if it had none. Its address is in the name of
// a mapping: symbols would not reach across RTLD_LOCAL or Android's namespaces.
LOCAL struct recording *share(struct recording *fresh, struct text *name)
{
    static const char marker[] = ":" RECORDING_NAME;
    struct lines maps;
    lines_open(&maps, "/proc/self/maps");
    const char *found = NULL;
    for (; !found && lines_next(&maps, '\n', name); name->size = 0)
        found = strstr(name->at, marker);
    lines_close(&maps);
    if (found)
        return (struct recording *)strtoul(found + sizeof marker - 1, NULL, 16);
    append(name, RECORDING_NAME);
    append_number(name, (uintptr_t)fresh, HEX, 1);
    fresh->is_shared = maps.fd >= 0 && show_in_maps(fresh, name->at);
    return fresh;
}

LOCAL const uint8_t *build_id_note(const struct image *image, size_t *size)
{
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)image->headers;
    for (size_t i = 0; i < image->header_count; i++, segment++) {
        size_t padding = segment->p_align == 8 ? 7 : 3;
        const uint8_t *notes = (const uint8_t *)(image->bias + segment->p_vaddr);
        for (size_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_filesz;) {
            const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(const void *)(notes + at);
            size_t value = (at + sizeof *note + note->n_namesz + padding) & ~padding;
            *size = note->n_descsz;
            if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                same_text((const char *)(note + 1), "GNU"))
                return notes + value;
            at = (value + *size + padding) & ~padding;
        }
    }
    *size = 0;
    return NULL;
}

struct image_search {
    uintptr_t address;
    struct image *image;
};

LOCAL int take_if_holding(struct dl_phdr_info *info, size_t info_size, void *context)
{
    (void)info_size;
    struct image_search *search = (struct image_search *)context;
    struct image *image = search->image;
    image->start = UINTPTR_MAX;
    image->end = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
            image->start = start < image->start ? start : image->start;
            image->end = end > image->end ? end : image->end;
        }
    }
    if (search->address < image->start || search->address >= image->end)
        return 0;
    image->bias = info->dlpi_addr;
    image->headers = info->dlpi_phdr;
    image->header_count = info->dlpi_phnum;
    image->name = info->dlpi_name ? info->dlpi_name : "";
    image->is_program = !*image->name || (uintptr_t)image->headers == getauxval(AT_PHDR);
    size_t id_size;
    const uint8_t *id = build_id_note(image, &id_size);
    uint32_t crc = crc_of(0, image->headers, image->header_count * sizeof(ElfW(Phdr)));
    image->fingerprint = crc_of(crc_of(crc, id, id_size), image->name, strlen(image->name));
    return 1;
}

LOCAL bool find_image(uintptr_t address, struct image *image)
{
    struct image_search search = {address, image};
    return dl_iterate_phdr(take_if_holding, &search) != 0;
}

// The loader's name for a file may be relative, or empty; the kernel's is neither.
LOCAL bool append_mapped_path(struct text *path, uintptr_t address, struct text *scratch)
{
    struct lines maps;
    lines_open(&maps, "/proc/self/maps");
    for (; !path->size && lines_next(&maps, '\n', scratch); scratch->size = 0) {
        char *rest, *file = strchr(scratch->at, '/');
        if (file && strtoul(scratch->at, &rest, 16) <= address &&
            address < strtoul(rest + 1, NULL, 16))
            append(path, file);
    }
    lines_close(&maps);
    cut_to(scratch, 0);
    const char *deleted = strstr(path->at, " (deleted)");
    if (deleted)
        cut_to(path, (size_t)(deleted - path->at));
    return path->size != 0;
}

// Stands in for a build id. It leaves out the ELF header, which stripping changes.
LOCAL uint32_t crc_of_code(const struct image *image)
{
    uint32_t crc = 0;
    const ElfW(Phdr) *segment = (const ElfW(Phdr) *)image->headers;
    for (size_t i = 0; i < image->header_count; i++, segment++) {
        size_t skipped = segment->p_offset ? 0 : sizeof(ElfW(Ehdr));
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && segment->p_flags & PF_R)
            crc = crc_of(crc, (const void *)(image->bias + segment->p_vaddr + skipped),
                         segment->p_filesz - skipped);
    }
    return crc;
}

LOCAL void describe(struct module *module, uintptr_t address)
{
    const struct image *image = &module->image;
    bool is_in_apk = strstr(image->name, "!/") != NULL; // the kernel knows only the archive
    if (is_in_apk || !append_mapped_path(&module->path, address, &module->id))
        append(&module->path, image->is_program ? (const char *)getauxval(AT_EXECFN) : image->name);
    size_t size;
    const uint8_t *id = build_id_note(image, &size);
    for (size_t i = 0; i < size; i++)
        append_number(&module->id, id[i], HEX, 2);
    if (!size) {
        append(&module->id, "crc:");
        append_number(&module->id, crc_of_code(image), HEX, 8);
    }
}

struct file {
    int fd;
    const char *path, *draft;
    uint64_t size;
};

LOCAL bool file_create(struct file *file, const char *path, const char *draft)
{
    struct stat existing;
    if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) { // never replace /dev/null
        errno = S_ISDIR(existing.st_mode) ? EISDIR : EEXIST;
        return false;
    }
    file->path = path;
    file->draft = draft;
    file->fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return file->fd >= 0;
}

LOCAL bool file_append(struct file *file, const uint8_t *bytes, size_t size)
{
    struct rlimit most;
    file->size += size;
    if (getrlimit(RLIMIT_FSIZE, &most) == 0 && file->size > most.rlim_cur) { // SIGXFSZ would kill
        errno = EFBIG;
        return false;
    }
    for (ssize_t written; size; bytes += written, size -= (size_t)written)
        if ((written = write(file->fd, bytes, size)) <= 0)
            return false;
    return true;
}

// Moves the draft into place if it is whole, and otherwise deletes it.
LOCAL bool file_close(struct file *file, bool is_whole)
{
    if (close(file->fd) == 0 && is_whole && rename(file->draft, file->path) == 0)
        return true;
    int error = errno;
    unlink(file->draft);
    errno = error;
    return false;
}

LOCAL void append_last_error(struct text *text)
{
    append(text, strerror(errno));
}

LOCAL void complain(const char *line, size_t size)
{
#ifdef __ANDROID__
    syslog(LOG_ERR, "%s", line); // to logcat, as an app's stderr leads nowhere
#endif
    if (syscall(SYS_write, STDERR_FILENO, line, size) >= 0)
        return;
    // The signal that comes with such a failure is still held back, and is not the program's.
    static const uint64_t raised = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ), no_wait[2] = {0, 0};
    syscall(SYS_rt_sigtimedwait, &raised, NULL, no_wait, sizeof raised);
}
#endif

// ---- Modules ----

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
        describe(fresh, address);
        module = add_module(recording, fresh);
    }
    if (fresh && fresh != module)
        pages_free(fresh, sizeof *fresh);
    return module;
}

// ---- Entries ----

// The entry for a call, or else NULL and the empty link where it belongs.
LOCAL inline struct entry *find_entry(struct recording *recording, uintptr_t site, uintptr_t caller,
                                      word **link)
{
    uint64_t hash = (site ^ (uint64_t)caller << 23) * UINT64_C(0x9e3779b97f4a7c15);
    *link = &recording->roots[hash >> (64 - ROOT_BITS)];
    for (hash <<= ROOT_BITS;; hash <<= 2) {
        struct entry *entry = (struct entry *)LOAD(*link);
        if (!entry || (entry->site == site && entry->caller == caller &&
                       LOAD(&entry->module->is_loaded) && LOAD(&entry->caller_module->is_loaded)))
            return entry;
        *link = &entry->children[hash >> 62];
    }
}

LOCAL struct entry *entry_numbered(struct recording *recording, uintptr_t number)
{
    struct entry *block = (struct entry *)LOAD(&recording->blocks[number / BLOCK_ENTRIES]);
    return block ? &block[number % BLOCK_ENTRIES] : NULL;
}

LOCAL struct entry *new_entry(struct recording *recording)
{
    if (LOAD(&recording->entry_count) / BLOCK_ENTRIES >= BLOCKS - 1)
        return NULL;
    uintptr_t number = add_to(&recording->entry_count, 1);
    if (!entry_numbered(recording, number)) {
        void *block = pages_new(BLOCK_ENTRIES * sizeof(struct entry));
        if (block && !REPLACE(&recording->blocks[number / BLOCK_ENTRIES], 0, (uintptr_t)block))
            pages_free(block, BLOCK_ENTRIES * sizeof(struct entry));
    }
    return entry_numbered(recording, number);
}

// Threads that race here each leave an entry to be written, but all count in the one that won.
LOCAL struct entry *add_entry(struct recording *recording, uintptr_t site, uintptr_t caller,
                              uint32_t thread)
{
    struct module *module = module_holding(recording, site);
    struct module *caller_module = module_holding(recording, caller ? caller - 1 : 0);
    word *link;
    struct entry *found = find_entry(recording, site, caller, &link); // its module may be back
    if (found)
        return found;
    struct entry *entry = new_entry(recording);
    if (!entry) {
        STORE(&recording->lacked_memory, true);
        STORE(&recording->is_stopped, true);
        return NULL;
    }
    entry->site = site;
    entry->caller = caller;
    entry->module = module;
    entry->caller_module = caller_module;
    entry->time_ns = now_ns() - recording->start_ns;
    entry->thread = thread;
    if (module->number)
        STORE(&module->first_load->has_hooks, true);
    STORE(&entry->is_ready, module->number != 0);
    while (!REPLACE(link, 0, (uintptr_t)entry))
        if ((found = find_entry(recording, site, caller, &link)) != NULL)
            return found;
    return entry;
}

// ---- The capture file: see capture-format.md in huddle's docs ----

struct writer {
    struct file file;
    bool has_failed;
    struct text program, path, draft, message;
    size_t size; // of the payload
    uint8_t chunk[CHUNK_HEADER_BYTES + CHUNK_BYTES + 3 * TEXT_BYTES];
};

LOCAL void put_number(struct writer *writer, uint64_t number)
{
    do {
        uint8_t more = number > 0x7f ? 0x80 : 0;
        writer->chunk[CHUNK_HEADER_BYTES + writer->size++] = (uint8_t)((number & 0x7f) | more);
    } while (number >>= 7);
}

LOCAL void put_string(struct writer *writer, const char *text)
{
    do
        writer->chunk[CHUNK_HEADER_BYTES + writer->size++] = (uint8_t)*text;
    while (*text++);
}

LOCAL void set_field(uint8_t *at, size_t value)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(value >> 8 * i);
}

LOCAL void write_bytes(struct writer *writer, const uint8_t *bytes, size_t size)
{
    writer->has_failed = writer->has_failed || !file_append(&writer->file, bytes, size);
}

LOCAL void end_chunk(struct writer *writer, const char *type)
{
    uint8_t *header = writer->chunk;
    for (int i = 0; i < 4; i++)
        header[i] = (uint8_t)type[i];
    set_field(header + 4, 0); // not compressed
    set_field(header + 8, writer->size);
    set_field(header + 12, writer->size);
    set_field(header + 16,
              crc_of(crc_of(0, header, 16), header + CHUNK_HEADER_BYTES, writer->size));
    write_bytes(writer, header, CHUNK_HEADER_BYTES + writer->size);
    writer->size = 0;
}

// The file has modules newest first, from 1. An address is that of the last byte of a call.
LOCAL void put_place(struct writer *writer, uintptr_t modules, const struct module *module,
                     uintptr_t return_address)
{
    bool is_known = module->number && module->number <= modules;
    put_number(writer, is_known ? modules + 1 - module->first_load->number : 0);
    put_number(writer, is_known ? return_address - 1 - module->image.bias : 0);
}

// Other threads may go on adding entries meanwhile.
LOCAL void write_chunks(struct writer *writer, struct recording *recording)
{
    static const uint8_t file_header[12] = {0x89, 'H', 'U', 'D', '\r', '\n', 0x1a, '\n', 1};
    write_bytes(writer, file_header, sizeof file_header);
    put_string(writer, LOAD(&recording->is_counting) ? "calls" : "startup");
    put_string(writer, writer->program.at);
    put_number(writer, recording->start_time);
    put_number(writer, now_ns() - recording->start_ns);
    end_chunk(writer, "INFO");

    uintptr_t entries = LOAD(&recording->entry_count);
    struct module *newest = newest_module(recording);
    for (struct module *module = newest; module; module = module->older) {
        put_string(writer, module->path.at);
        put_string(writer, module->id.at);
        put_number(writer, 0); // its size and number of functions come with its symbols
        put_number(writer, 0);
        put_number(writer, !LOAD(&module->has_hooks)); // only a caller
        end_chunk(writer, "MODL");
    }
    for (uintptr_t number = 0; newest && number < entries; number++) {
        struct entry *entry = entry_numbered(recording, number);
        if (!entry || !LOAD(&entry->is_ready))
            continue;
        put_place(writer, newest->number, entry->module, entry->site);
        put_number(writer, entry->thread);
        put_number(writer, entry->time_ns);
        put_place(writer, newest->number, entry->caller_module, entry->caller);
        put_number(writer, LOAD(&entry->count));
        if (writer->size >= CHUNK_BYTES)
            end_chunk(writer, "HOOK");
    }
    end_chunk(writer, "HOOK");
    end_chunk(writer, "END ");
}

// Adds ".PART" before a final ".hud".
LOCAL void mark_path(struct text *path, uintptr_t part)
{
    bool has_extension = path->size >= 4 && same_text(path->at + path->size - 4, ".hud");
    cut_to(path, path->size - (has_extension ? 4 : 0));
    append(path, ".");
    append_number(path, part, DECIMAL, 1);
    append(path, has_extension ? ".hud" : "");
}

LOCAL void choose_path(struct writer *writer, struct recording *recording, const char *given)
{
    struct text *path = &writer->path;
    const char *pattern = given ? given : recording->output.at;
    if (!given && !is_absolute(pattern)) {
        append(path, recording->folder.at);
        append(path, "/");
    }
    bool has_process = false;
    for (; *pattern; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            append_number(path, process_id(), DECIMAL, 1);
            has_process = true;
            pattern++;
        } else {
            append_char(path, *pattern);
        }
    }
    if (!path->size || is_separator(path->at[path->size - 1])) {
        append(path, file_name(writer->program.at));
        append(path, ".hud");
        mark_path(path, process_id());
    } else if (!given && !has_process && process_id() != recording->process) {
        mark_path(path, process_id());
    }
    if (!given && !recording->is_shared &&
        !module_holding(recording, (uintptr_t)choose_path)->image.is_program)
        mark_path(path, (uintptr_t)recording->start_ns); // other copies have files of their own
}

LOCAL bool write_capture(struct recording *recording, const char *path)
{
    static const char no_memory[] = "huddle recorder: out of memory, so calls are missing\n";
    struct writer *writer = recording ? (struct writer *)pages_new(sizeof *writer) : NULL;
    if (!writer || LOAD(&recording->lacked_memory))
        complain(no_memory, sizeof no_memory - 1);
    if (!writer)
        return false;
    append_program(&writer->program);
    choose_path(writer, recording, path);
    append(&writer->draft, writer->path.at);
    append(&writer->draft, ".part");
    append_number(&writer->draft, process_id(), DECIMAL, 1);
    append_number(&writer->draft, (uintptr_t)writer, HEX, 1);

    bool is_written = file_create(&writer->file, writer->path.at, writer->draft.at);
    if (is_written) {
        write_chunks(writer, recording);
        is_written = file_close(&writer->file, !writer->has_failed);
    }
    if (!is_written) {
        append(&writer->message, "huddle recorder: cannot write ");
        append(&writer->message, writer->path.at);
        append(&writer->message, ": ");
        append_last_error(&writer->message);
        append(&writer->message, "\n  hint: name a file in a folder that can be written to, with "
                                 "HUDDLE_OUTPUT or huddle_recorder_finish()\n");
        complain(writer->message.at, writer->message.size);
    }
    pages_free(writer, sizeof *writer);
    return is_written;
}

// ---- The life of a copy ----

LOCAL void read_settings(struct recording *recording)
{
    struct text *value = &recording->output;
    cut_to(value, 0);
    if (!append_variable(value, "HUDDLE_COUNT_CALLS"))
        return;
    if (value->size)
        STORE(&recording->is_counting, !same_text(value->at, "0"));
    cut_to(value, 0);
    append_variable(value, "HUDDLE_OUTPUT");
    STORE(&recording->has_settings, true);
}

LOCAL struct recording *new_recording(void)
{
    struct recording *recording = (struct recording *)pages_new(sizeof *recording);
    if (!recording)
        return NULL;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        recording->crc_table[byte] = crc;
    }
    recording->nowhere.is_loaded = true;
    recording->process = process_id();
    recording->start_ns = now_ns();
    recording->start_time = seconds_since_1970();
    append_default_folder(&recording->folder);
    read_settings(recording);
    return recording;
}

// The first hook may run before any constructor. Loaders run one module's start at a time, so two
// copies do not get here at once.
LOCAL struct recording *join_recording(void)
{
    struct recording *fresh = the_recording() ? NULL : new_recording();
    if (!fresh)
        return the_recording();
    struct recording *shared = share(fresh, &fresh->name);
    if (shared != fresh)
        pages_free(fresh, sizeof *fresh);
#ifdef HUDDLE_COUNT_CALLS
    STORE(&shared->is_counting, true);
#endif
    if (REPLACE(&joined, 0, (uintptr_t)shared))
        notice_unloads(shared);
    return the_recording();
}

// The threads that are in the recorder. It calls the C library, parts of which a program may have
// replaced with instrumented code. Thread-local storage would not do: it can allocate.
static word threads_inside[256];

LOCAL word *mark_of(const struct interruption *saved)
{
    return &threads_inside[saved->thread % 256];
}

// False if this thread is inside already. Otherwise leave() has to follow.
LOCAL bool enter(struct interruption *saved)
{
    interrupt(saved);
    if (LOAD(mark_of(saved)) == saved->thread) {
        resume(saved);
        return false;
    }
    STORE(mark_of(saved), saved->thread);
    join_recording();
    return true;
}

LOCAL void leave(const struct interruption *saved)
{
    (void)REPLACE(mark_of(saved), saved->thread, 0);
    resume(saved);
}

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

LOCAL int write_now(const char *path, bool is_last)
{
    struct interruption saved;
    if (!enter(&saved))
        return -1;
    struct recording *recording = the_recording();
    if (recording && is_last)
        STORE(&recording->is_stopped, true);
    bool is_written = write_capture(recording, path);
    if (is_written && is_last)
        STORE(&recording->is_finished, true);
    leave(&saved);
    return is_written ? 0 : -1;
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

static struct module *own_module; // set once this copy counts among the recording's

LOCAL void copy_loaded(void)
{
    struct interruption saved;
    if (!enter(&saved))
        return;
    struct recording *recording = the_recording();
    if (recording) {
        if (!LOAD(&recording->has_settings))
            read_settings(recording);
        // Now, so that none of its hooks has to wait for the loader.
        own_module = module_holding(recording, (uintptr_t)copy_loaded);
        add_to(&recording->copies, 1);
    }
    leave(&saved);
}

LOCAL void write_at_exit(void)
{
    if (own_module && !LOAD(&the_recording()->is_finished))
        write_now(NULL, false);
}

// The last copy writes. If another is loaded later, it carries on and writes again.
LOCAL void copy_unloaded(void)
{
    if (own_module && add_to(&the_recording()->copies, -1) == 1)
        write_at_exit();
}

#ifndef _WIN32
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
__attribute__((weak, visibility("default"))) UNTRACED int dlclose(void *library)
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
#endif
