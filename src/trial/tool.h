// tool.h: runs the programs that a trial relies on, quietly unless they fail.
#pragma once

#include "base/error.h"

// `said`, unless it is NULL, gets both output streams as one heap string, even on failure.
MUST_USE struct error *tool_run(char **said, const char *const *argv);
#define TOOL_RUN(said, ...) tool_run(said, (const char *const[]){__VA_ARGS__, NULL})

// A shell command, with its output in a file, unless `log` is NULL.
MUST_USE struct error *tool_run_logged(const char *command, char *const *environment,
                                       const char *log);
