// kernel32.h: the part of Windows that the recorder calls.
//
// With neither the SDK's headers nor a C runtime, it builds wherever kernel32 can be linked.
#pragma once

#include "compiler.h"

#define KERNEL32(type) EXTERN __declspec(dllimport) type __stdcall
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
KERNEL32(int) ReadFile(void *, void *, dword, dword *, void *);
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
    READ_DATA = 1,
    SHARE_ALL = 7,
    CREATE_OR_EMPTY = 2,
    ONLY_EXISTING = 3,
    REPLACE_EXISTING = 1,
    EXISTS_ALREADY = 183,
    SYSTEM_MESSAGE_ON_ONE_LINE = 0x12ff,
    STANDARD_ERROR = -12,
    PROCESS_DETACH = 0,
    PROCESS_ATTACH = 1,
};
