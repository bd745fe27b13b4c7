// bundle.h: Apple's programs and dSYMs are folders, with the file that matters somewhere inside.
#pragma once

// A dSYM's symbols, or the program or library that has its bundle's name; or NULL.
// The caller frees it.
char *macho_file_in_bundle(const char *folder);
