// SPDX-License-Identifier: 0BSD
#include "tools.h"

#include "protocol.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool is_script(const char *path)
{
    char start[2];
    int fd = strchr(path, '/') ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    bool has_mark = read(fd, start, sizeof start) == sizeof start && !memcmp(start, "#!", 2);
    close(fd);
    return has_mark;
}

// Whether the file is one of the tools, perhaps with a target before and a version after it, as
// in x86_64-linux-gnu-gcc-12. A script such as build-gcc is none; any tool that it runs is seen.
static bool is_one_of(const char *path, const char *const tools[])
{
    const char *name = file_name(path);
    size_t length = strlen(name), bare = length;
    while (bare > 0 && strchr("0123456789.", name[bare - 1]))
        bare--;
    if (bare > 0 && bare < length && name[bare - 1] == '-')
        length = bare - 1;
    for (; *tools; tools++) {
        size_t size = strlen(*tools);
        if (size <= length && !strncmp(name + length - size, *tools, size) &&
            (size == length || (name[length - size - 1] == '-' && !is_script(path))))
            return true;
    }
    return false;
}

bool is_linker(const char *path, char *const argv[])
{
    static const char *const linkers[] = {"ld",      "ld.bfd", "ld.gold", "ld.lld", "gold",
                                          "ld.mold", "mold",   "ld.wild", "wild",   NULL};
    static const char *const many_flavoured[] = {"lld", NULL};
    if (is_one_of(path, many_flavoured) && !is_one_of(path, linkers))
        return argv[1] && argv[2] && !strcmp(argv[1], "-flavor") && !strcmp(argv[2], "gnu");
    bool runs_build = argv[1] && (!strcmp(argv[1], "-run") || !strcmp(argv[1], "--run")); // mold
    return is_one_of(path, linkers) && !runs_build;
}

bool only_assembles(char *const argv[])
{
    bool has_assembly = false, links = true;
    for (int i = 1; argv[i]; i++) {
        const char *extension = strrchr(argv[i], '.');
        has_assembly |= !strcmp(argv[i], "assembler") || (extension && !strcmp(extension, ".s"));
        links &= strcmp(argv[i], "-c") != 0;
    }
    return has_assembly && !links;
}

bool is_compiler(const char *path, char *const argv[])
{
    static const char *const compilers[] = {"cc", "c++", "gcc", "g++", "clang", "clang++", NULL};
    // A cache has to see new flags, or it would hand back the object that was made without them.
    static const char *const caches[] = {"ccache", "sccache", "distcc", "icecc", NULL};
    if (!argv[1] || !strncmp(argv[1], "-cc1", 4)) // -cc1 is Clang running itself
        return false;
    if (!is_one_of(path, caches))
        return is_one_of(path, compilers);
    const char *compiler = argv[1 + cache_setting_count(argv + 1)];
    return compiler && is_one_of(compiler, compilers);
}

size_t option_count(char *const argv[])
{
    size_t count = 1;
    while (argv[count] && strcmp(argv[count], "--") != 0)
        count++;
    return count;
}

bool has_flag(char *const argv[], const char *name)
{
    for (size_t at = option_count(argv); --at > 0;) {
        if (!strncmp(argv[at], "-f", 2) && !strcmp(argv[at] + 2, name))
            return true;
        if (!strncmp(argv[at], "-fno-", 5) && !strcmp(argv[at] + 5, name))
            break;
    }
    return false;
}
