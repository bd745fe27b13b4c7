// STEP(name) defines a function that says its name, and that no optimiser merges or inlines.
#pragma once

#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noinline, used))
#define STEP(name)                                              \
    KEEP void name(void)                                        \
    {                                                           \
        if (write(STDOUT_FILENO, #name "\n", sizeof #name) < 0) \
            _exit(99);                                          \
    }

// Whether the program was asked to play this scene.
#define SCENE(name) (argc > 1 && strcmp(argv[1], name) == 0)
