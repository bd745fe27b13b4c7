// SPDX-License-Identifier: 0BSD
// protocol.h: all that the build hook and huddle have to agree on.
//
// huddle makes a folder with links to both, and preloads the hook from there. In place of
// `LINKER ARGS`, the hook runs `FOLDER/shim --internal-link FOLDER LINKER ARGS`. If the folder
// also has a driver, `COMPILER ARGS` becomes `FOLDER/driver --internal-compile FOLDER COMPILER
// ARGS`. Otherwise a compiler gets -ffunction-sections, unless the folder has a file `no-flags`;
// and if it has a file `data-sections`, -fdata-sections too.
#pragma once

#include <string.h>

#define HOOK_LIBRARY_NAME "huddle-build-hook.so"
#define HOOK_SHIM_NAME "shim"
#define HOOK_SHIM_FLAG "--internal-link"
#define HOOK_DRIVER_NAME "driver"
#define HOOK_DRIVER_FLAG "--internal-compile"
#define HOOK_NO_FLAGS_NAME "no-flags"
#define HOOK_DATA_SECTIONS_NAME "data-sections"

// COMPILER can be a cache, as in `ccache KEY=VALUE cc`. These are the arguments after its name.
static inline int cache_setting_count(char *const arguments[])
{
    int count = 0;
    while (arguments[count] && arguments[count][0] != '-' && strchr(arguments[count], '='))
        count++;
    return count;
}

// Set below the shim, where a linker that starts is the real one.
#define HOOK_INSIDE_LINK "HUDDLE_INSIDE_LINK"
// Likewise below the driver, for a compiler.
#define HOOK_INSIDE_COMPILE "HUDDLE_INSIDE_COMPILE"

// cmake/link-in-order names a file here, which holds the path of its order. The shim removes the
// file if it orders that link, and the script then leaves the link as it is.
#define HOOK_HANDOVER "HUDDLE_HANDOVER"

// Before a program of the build changes a file, the hook lets huddle save it. It connects to the
// abstract SOCK_SEQPACKET socket whose name is the text of this link, and sends one of the letters
// below and an absolute path; for a rename, a NUL and the second path too. The answer is one byte:
// 0 to go ahead, or an errno to fail with.
#define HOOK_SOCKET_NAME "writes"
enum hook_write {
    HOOK_TRUNCATE = 't',
    HOOK_UPDATE = 'u', // opened for writing as it is, or created
    HOOK_APPEND = 'a',
    HOOK_REMOVE = 'r',
    HOOK_RENAME = 'm',
};

// If this variable has a time, in ns since the epoch, then each file that the build opens to read
// and that was written after it is listed in the folder, by its absolute path and a NUL.
#define HOOK_NEW_SINCE "HUDDLE_NEW_SINCE"
#define HOOK_NEW_FILES_NAME "new-files"
