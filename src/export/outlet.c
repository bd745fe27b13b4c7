#include "export/outlet.h"

#include "base/array.h"
#include "base/path.h"
#include "base/signals.h"

#include <signal.h>

enum {
    DRAIN_SIZE = 256 * 1024
};

struct error *outlet_open(const char *path, struct outlet *out)
{
    signal(SIGXFSZ, SIG_IGN); // a limit on file size is then an error like a full disk
    if (!path)
        return NULL;
    if (path_is_file(path) || !path_exists(path)) // a pipe leaves nothing behind, and may block
        signals_catch_interrupts();
    return draft_begin(path, &out->draft);
}

void outlet_fail(struct outlet *outlet, struct error *err)
{
    if (outlet->error)
        error_free(err);
    else
        outlet->error = err;
}

bool outlet_has_failed(struct outlet *outlet)
{
    outlet_fail(outlet, signals_check());
    return outlet->error;
}

static void flush(struct outlet *outlet)
{
    if (!outlet_has_failed(outlet))
        outlet->error = draft_write(&outlet->draft, outlet->bytes, arrlenu(outlet->bytes));
    ARRAY_CLEAR(outlet->bytes);
}

void outlet_drain(struct outlet *outlet)
{
    if (arrlen(outlet->bytes) >= DRAIN_SIZE)
        flush(outlet);
}

struct error *outlet_commit(struct outlet *outlet)
{
    flush(outlet);
    return outlet->error ? TAKE(outlet->error) : draft_commit(&outlet->draft);
}

void outlet_cleanup(struct outlet *outlet)
{
    arrfree(outlet->bytes);
    draft_cleanup(&outlet->draft);
    error_free(outlet->error);
}
