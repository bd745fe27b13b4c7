// profile_use.h: for the stages that hand a profile to the compiler or to another tool.
#pragma once

#include "export/exporter.h"
#include "trial/build.h"

// Counts the files that it was applied to.
MUST_USE struct error *profile_verify_use(const struct trial *trial, struct variant *variant,
                                          const struct build *build);
// Exports the profile for each module that it has something of. Gives an array with a path for
// each module, or NULL in its place; it is an error if none has one.
MUST_USE struct error *profile_export(const struct trial *trial, const struct variant *variant,
                                      const struct profile *profile,
                                      const struct exporter *exporter, char ***out);
