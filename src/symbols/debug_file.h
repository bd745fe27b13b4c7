// debug_file.h: where are the symbols of a stripped module?
#pragma once

#include "symbols/elf_file.h"

// `places` is an array of the user's files and folders, searched before the usual ones.
// Both return the path of a file with this build's symbol table, or NULL.

// For a module at hand: by build id, by debug link, or by name.
char *debug_file_for(const char *path, const struct elf_file *module, char *const *places);
char *debug_file_for_macho(const char *path, const struct build_id *id, char *const *places);
// For a module known only from a capture. It may find a PE file whose symbols lie elsewhere in
// `places`. `other_build` gets a file that has the module's name
// but belongs to another build, if there is one.
char *debug_file_by_id(const char *path, const struct build_id *id, char *const *places,
                       char **other_build);

// An unstripped link of the very same code is known by its file's name alone, since linkers hash
// the symbols into the build id.
char *twin_name(const struct elf_file *module);
char *twin_among(char *const *places, const struct elf_file *module); // or NULL

// From now on, a module's files are also looked for by name in the folder of this capture.
void debug_file_look_beside(const char *capture_path);
char *const *debug_file_capture_folders(void); // an array
