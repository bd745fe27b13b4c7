// order_file.h: <Module>.linkorder.txt, one linker-level name a line.
#pragma once

#include "base/files/lines.h"
#include "link/namesakes.h"

#define ORDER_FILE_STEM ".linkorder"
#define ORDER_FILE_SUFFIX ORDER_FILE_STEM ".txt"

struct order_file {
    const char **names; // array, none twice
    struct lines lines;
    struct namesakes namesakes; // from the file beside it
};

// Lines that open with # are comments, as they are to lld. A file with no names is an error.
MUST_USE struct error *order_file_read(const char *path, struct order_file *out);
// Appends an array of names. Each comment of `earlier`, which may be zeroed, stays before the name
// that followed it, or if that is gone before the next.
void order_file_write(uint8_t **out, const char *const *names, const struct order_file *earlier);
void order_file_cleanup(struct order_file *file);
// Reads the lines again as ld64 does: # opens a comment anywhere, and a line may be for one CPU.
void order_file_keep_for_apple(struct order_file *file, const char *architecture);

// <Module><suffix>, beside <Module>.linkorder.* or else <Module>.*. The caller frees it.
char *order_file_sibling(const char *order_path, const char *suffix);

// `Game` for Game.exe, `libfoo` for libfoo.so.1. The caller frees it.
char *module_stem(const char *path);
// What to call each of an array of module paths, so that no two collide.
char **module_names(char *const *paths);
// Whether a file of this path could be the module of that name.
bool module_name_fits(const char *name, const char *path);
