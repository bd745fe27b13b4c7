// tool.h: finds and runs the programs that huddle relies on, quietly unless they fail.
#pragma once

#include "base/error.h"

// The path of NAME, or else of the highest NAME-VERSION; or NULL. The caller frees it.
char *newest_tool(const char *name);

// `said`, unless it is NULL, gets both output streams as one heap string, even on failure.
MUST_USE struct error *tool_run(char **said, const char *const *argv);
#define TOOL_RUN(said, ...) tool_run(said, (const char *const[]){__VA_ARGS__, NULL})

// A shell command, with its output in a file, unless `log` is NULL.
MUST_USE struct error *tool_run_logged(const char *command, char *const *environment,
                                       const char *log);
