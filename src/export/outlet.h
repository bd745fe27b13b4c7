// outlet.h: an export on its way to a file, a little at a time.
//
// Writers append to `bytes` and call outlet_drain() now and then. The first failure is kept and
// what follows it is dropped, so they need not check.
#pragma once

#include "base/file.h"

// A zeroed struct leads to standard output.
struct outlet {
    uint8_t *bytes; // array
    struct draft draft;
    struct error *error;
};

// From here on Ctrl-C is an error too, so that the draft is removed. `path` may be NULL.
MUST_USE struct error *outlet_open(const char *path, struct outlet *out);
void outlet_drain(struct outlet *outlet); // if enough has gathered
// Takes `err`, which may be NULL.
void outlet_fail(struct outlet *outlet, struct error *err);
bool outlet_has_failed(struct outlet *outlet);
MUST_USE struct error *outlet_commit(struct outlet *outlet);
void outlet_cleanup(struct outlet *outlet);
