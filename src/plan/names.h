// names.h: what to call each module's order file, in a folder that may have others already.
#pragma once

#include "plan/planned_module.h"

// A module keeps the name that it has there, and never takes that of another program's file.
void plan_name_files(const struct plan_inputs *inputs, struct planned_module *plan);
char *plan_file_path(const char *folder, const char *name, const struct linker *linker);
