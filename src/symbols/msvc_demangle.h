// msvc_demangle.h: LLVM's undecorator, for C. It is there if HAVE_MSVC_DEMANGLE is defined.
#pragma once

// A name refers back to its own parts, so a short one can stand for gigabytes.
enum {
    DEMANGLED_MOST_BYTES = 256 << 10
};

#ifdef __cplusplus
extern "C"
#endif
    // A heap string such as "Game::tick(int)", or NULL.
    char *
    msvc_demangle(const char *name);
