#include "cli/output.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "symbols/build_id.h"

#include <errno.h>
#include <stdio.h>

struct error *output_check(const char *path, char *const *inputs)
{
    if (text_equal(path, "-"))
        return error_usage("standard output is in use here, so name a file in place of -");
    for (char *const *input = inputs; input && *input; input++)
        if (path_same_file(path, *input))
            return error_usage("the output would overwrite %s, which is an input", path);
    if (path_is_file(path) && build_id_of_file(path).text[0])
        return error_usage("the output would overwrite %s, which is a binary", path);
    return file_check_writable(path);
}

struct error *output_check_or_stdout(const char *path, char *const *inputs)
{
    return text_equal(path, "-") ? NULL : output_check(path, inputs);
}

struct error *output_flush(void)
{
    errno = 0; // of an earlier write that failed, only the fact is kept
    if (fflush(stdout) == 0 && !ferror(stdout))
        return NULL;
    return error_hint(errno ? error_errno("cannot write the output")
                            : error_new("cannot write the output"),
                      "send it to a place that has room");
}
