// variant.h: a variant's files, and the ways in which it is run.
#pragma once

#include "trial/state.h"

// Where a layout of one of its modules is kept. The caller frees it.
char *variant_file(const struct trial *trial, const struct variant *variant,
                   const struct trial_module *module, size_t layout);
const char *variant_compiler(const struct variant *variant); // either one
// The variant of that technique with the same compiler and training set, or NULL.
struct variant *variant_relative(const struct trial *trial, const struct variant *variant,
                                 const char *technique);

// Puts a layout of its modules where the workloads load them.
MUST_USE struct error *variant_put_in_place(const struct trial *trial,
                                            const struct variant *variant, size_t layout);
// Runs each of an array of commands once, with its first layout.
MUST_USE struct error *variant_run(const struct trial *trial, const struct variant *variant,
                                   char *const *commands);
// The same while it is recorded, into one profile. `out` starts zeroed.
MUST_USE struct error *variant_record(const struct trial *trial, const struct variant *variant,
                                      char *const *commands, enum record_mode mode,
                                      struct profile *out);

PRINTF_LIKE(2) void variant_note_verified(struct variant *variant, const char *format, ...);
// An error that also marks the variant as one that this machine lacks the tools for.
MUST_USE PRINTF_LIKE(3) struct error *variant_lacks(struct variant *variant, const char *what,
                                                    const char *package_format, ...);
// Takes the error, unless the trial cannot go on after it.
MUST_USE struct error *variant_give_up(const struct trial *trial, struct variant *variant,
                                       struct error *err);

// What an earlier run of this trial finished.
bool store_load(const struct trial *trial, struct variant *variant);
MUST_USE struct error *store_save(const struct variant *variant);
