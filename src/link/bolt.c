#include "link/bolt.h"

#include "base/array.h"
#include "base/process/tool.h"
#include "base/text.h"

#include <string.h>

enum {
    MOST_SKIPPED = 20
};

void bolt_cleanup(struct bolt *bolt)
{
    strings_cleanup(&bolt->skipped);
}

char **bolt_command(const struct bolt *bolt, const char *input, const char *output,
                    const char *const *options)
{
    const char *front[] = {bolt->program,
                           input,
                           "-o",
                           output,
                           "-data",
                           bolt->profile,
                           "-reorder-blocks=ext-tsp",
                           "-split-functions",
                           "-split-all-cold",
                           "-split-eh"};
    char **argv = NULL;
    for (size_t i = 0; i < COUNT_OF(front); i++)
        arrput(argv, must_strdup(front[i]));
    char *skip = NULL;
    EACH (function, bolt->skipped)
        text_append(&skip, "%s%s", skip ? "," : "-skip-funcs=", *function);
    if (skip)
        arrput(argv, skip);
    for (; *options; options++)
        arrput(argv, must_strdup(*options));
    return argv;
}

// From "BOLT-INFO: 2 out of 17 functions in the binary (11.8%) have non-empty execution profile".
static size_t profiled_functions(const char *said)
{
    const char *at = strstr(said, " functions in the binary");
    while (at && at > said && at[-1] != ':')
        at--;
    return at ? strtoul(at, NULL, 10) : 0;
}

// From "... in function luaV_execute/1. Consider adding this function to --skip-funcs", which is
// what a computed goto in position-independent code comes to. NULL for any other failure.
static char *refused_function(const char *said)
{
    const char *end = said ? strstr(said, ". Consider adding this function to --skip") : NULL;
    const char *blank = end ? memrchr(said, ' ', (size_t)(end - said)) : NULL;
    if (!blank)
        return NULL;
    char *name = must_strndup(blank + 1, (size_t)(end - blank - 1));
    name[strcspn(name, "(")] = '\0'; // "(*2)" counts its aliases
    return name;
}

struct error *bolt_run(struct bolt *bolt, const char *input, const char *output,
                       const char *const *options)
{
    for (;;) {
        AUTO_STRINGS char **argv = bolt_command(bolt, input, output, options);
        arrput(argv, NULL);
        AUTO_FREE char *said = NULL;
        CLEANUP(error) struct error *err = tool_run(&said, (const char *const *)argv);
        if (!err) {
            bolt->profiled = profiled_functions(said);
            return NULL;
        }
        AUTO_FREE char *function = refused_function(said);
        if (!function || arrlen(bolt->skipped) == MOST_SKIPPED)
            return TAKE(err);
        arrput(bolt->skipped, TAKE(function));
    }
}
