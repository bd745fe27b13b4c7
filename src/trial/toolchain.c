#include "trial/toolchain.h"

#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/tool.h"
#include "base/text.h"

#include <string.h>

static const char *const family_names[FAMILY_COUNT] = {"gcc", "clang"};

// Tried in this order, since "clang++" holds "g++" and "gcc" holds "cc".
static const struct {
    const char *c, *cxx;
} spellings[] = {{"clang", "clang++"}, {"gcc", "g++"}, {"cc", "c++"}};

bool compiler_is_cxx(const char *path)
{
    return strstr(path_name(path), "++");
}

static char *find(const char *name)
{
    char *path = NULL;
    return succeeded(program_find(name, &path)) ? path : NULL;
}

// x86_64-linux-gnu-g++-12 for x86_64-linux-gnu-gcc-12, and the other way round.
static char *sibling_of(const char *path)
{
    bool is_cxx = compiler_is_cxx(path);
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *own = is_cxx ? spellings[i].cxx : spellings[i].c;
        const char *at = strstr(path_name(path), own);
        if (!at)
            continue;
        AUTO_FREE char *sibling =
            text_format("%.*s%s%s", (int)(at - path), path,
                        is_cxx ? spellings[i].c : spellings[i].cxx, at + strlen(own));
        return find(sibling);
    }
    return NULL;
}

static int macro_value(const char *macros, const char *name)
{
    AUTO_FREE char *definition = text_format("#define %s ", name);
    const char *at = macros ? strstr(macros, definition) : NULL;
    return at ? (int)strtol(at + strlen(definition), NULL, 10) : 0;
}

// A name like `cc` says nothing, so ask the compiler.
static struct error *identify(char *path, struct toolchain *toolchain)
{
    static const char *const version_macros[FAMILY_COUNT][3] = {
        [FAMILY_GCC] = {"__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"},
        [FAMILY_CLANG] = {"__clang_major__", "__clang_minor__", "__clang_patchlevel__"},
    };
    AUTO_FREE char *macros = child_output((char *[]){path, "-dM", "-E", "-xc", "/dev/null", NULL});
    toolchain->family = macro_value(macros, "__clang__") ? FAMILY_CLANG : FAMILY_GCC;
    const char *const *version = version_macros[toolchain->family];
    toolchain->major = macro_value(macros, version[0]);
    if (!toolchain->major)
        return error_hint(error_new("%s is neither GCC nor Clang", path),
                          "name one of those with --compiler");
    toolchain->name = text_format("%s-%d.%d.%d", family_names[toolchain->family], toolchain->major,
                                  macro_value(macros, version[1]), macro_value(macros, version[2]));
    AUTO_FREE char *banner = child_output((char *[]){path, "--version", NULL});
    toolchain->banner = banner ? must_strndup(banner, strcspn(banner, "\n")) : must_strdup("");
    return NULL;
}

// Links stay as they are, since a compiler goes by the name that it is called by.
static char *absolute(const char *path)
{
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *resolved = path_resolve(folder);
    return path_join(resolved, path_name(path));
}

struct error *toolchain_open(const char *compiler, struct toolchain *out)
{
    AUTO_FREE char *found = NULL;
    TRY(program_find(compiler, &found));
    TRY(identify(found, out));
    char *path = absolute(found), *sibling = sibling_of(path);
    out->c = compiler_is_cxx(path) ? sibling : path;
    out->cxx = compiler_is_cxx(path) ? path : sibling;
    return NULL;
}

struct toolchain toolchain_of_family(enum family family)
{
    struct toolchain toolchain = {0};
    AUTO_FREE char *path = newest_tool(family_names[family]);
    if (path && succeeded(toolchain_open(path, &toolchain)))
        return toolchain;
    return (struct toolchain){.family = family, .name = must_strdup(family_names[family])};
}

void toolchain_cleanup(struct toolchain *toolchain)
{
    free(toolchain->c);
    free(toolchain->cxx);
    free(toolchain->name);
    free(toolchain->banner);
}

char *toolchain_tool(const struct toolchain *toolchain, const char *name)
{
    if (toolchain->family != FAMILY_CLANG)
        return newest_tool(name);
    AUTO_FREE char *versioned = text_format("%s-%d", name, toolchain->major);
    AUTO_FREE char *compiler = path_resolve(toolchain->c ? toolchain->c : toolchain->cxx);
    AUTO_FREE char *folder = path_folder(compiler);
    AUTO_FREE char *beside = path_join(folder, name);
    char *path = find(versioned);
    return path ? path : find(beside);
}
