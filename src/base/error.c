#include "base/error.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>

static struct error *error_of(char *message)
{
    struct error *err = must_calloc(1, sizeof *err);
    err->message = message;
    return err;
}

struct error *error_new(const char *format, ...)
{
    return error_of(FORMAT_ARGUMENTS(format));
}

struct error *error_usage(const char *format, ...)
{
    struct error *err = error_of(FORMAT_ARGUMENTS(format));
    err->is_usage = true;
    return err;
}

struct error *error_errno(const char *format, ...)
{
    const char *cause = strerror(errno);
    AUTO_FREE char *action = FORMAT_ARGUMENTS(format);
    return error_new("%s: %s", action, cause);
}

struct error *error_hint(struct error *err, const char *format, ...)
{
    if (err) {
        free(err->hint);
        err->hint = FORMAT_ARGUMENTS(format);
    }
    return err;
}

struct error *error_context(struct error *err, const char *format, ...)
{
    if (err) {
        AUTO_FREE char *purpose = FORMAT_ARGUMENTS(format);
        AUTO_FREE char *cause = err->message;
        err->message = text_format("%s: %s", purpose, cause);
    }
    return err;
}

void error_free(struct error *err)
{
    if (!err)
        return;
    free(err->message);
    free(err->hint);
    free(err);
}

bool succeeded(struct error *err)
{
    bool ok = err == NULL;
    error_free(err);
    return ok;
}
