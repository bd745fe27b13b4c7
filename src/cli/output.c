#include "cli/output.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "capture/container.h"
#include "view/page.h"

#include <errno.h>
#include <stdio.h>

enum {
    START_BYTES = 1 << 20 // one folded stack can be long
};

// Leaves `old` empty if there is nothing to lose.
static struct error *open_old(const char *path, char *const *inputs, struct stream *old)
{
    if (text_equal(path, "-"))
        return error_usage("standard output is in use here, so name a file in place of -");
    for (char *const *input = inputs; input && *input; input++)
        if (path_same_file(path, *input))
            return error_usage("the output would overwrite %s, which is an input", path);
    TRY(file_check_writable(path));
    return path_is_file(path) ? stream_open(path, old) : NULL;
}

static struct reader start_of(struct stream *old)
{
    return old->is_open ? stream_peek(old, START_BYTES) : reader_over(NULL, 0);
}

static struct error *refuse(const char *path, const char *kind)
{
    return error_hint(error_usage("the output would overwrite %s, which is not %s", path, kind),
                      "name another file, or remove that one first");
}

struct error *output_check(const char *path, char *const *inputs)
{
    CLEANUP(stream) struct stream old = {0};
    TRY(open_old(path, inputs, &old));
    struct reader start = start_of(&old);
    return !reader_left(&start) || page_recognises(start) ? NULL
                                                          : refuse(path, "a page of huddle's");
}

struct error *output_check_capture(const char *path)
{
    CLEANUP(stream) struct stream old = {0};
    TRY(open_old(path, NULL, &old));
    struct reader start = start_of(&old);
    return !reader_left(&start) || container_recognises(start) ? NULL : refuse(path, "a capture");
}

struct error *output_check_export(const char *path, char *const *inputs,
                                  const struct exporter *exporter, size_t size)
{
    CLEANUP(stream) struct stream old = {0};
    TRY(open_old(path, inputs, &old));
    struct reader start = start_of(&old);
    struct stat info;
    bool is_own = exporter->recognises
                      ? exporter_may_replace(exporter, start)
                      : text_ends_with(path, ".raw") ||
                            (stat(path, &info) == 0 && (size_t)info.st_size == size);
    return !reader_left(&start) || is_own ? NULL : refuse(path, "such an export");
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
