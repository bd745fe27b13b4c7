// renewal.h: the files that go with an order, renewed without a link.
#pragma once

#include "base/files/file_batch.h"
#include "link/techniques/technique.h"
#include "plan/planned_module.h"

// Adds the module's linker forms and files of C to the batch, if `folder` has them already.
// `data_path` has a newer order of data than the folder's, or is NULL. The array `stale_paths`,
// unless it is NULL, gains the files that only a link can renew.
MUST_USE struct error *plan_renew(const struct planned_module *planned, const char *folder,
                                  const char *data_path, struct batched_file **batch,
                                  char ***stale_paths);
