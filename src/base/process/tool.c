#include "base/process/tool.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/shell.h"
#include "base/process/signals.h"
#include "base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

enum {
    LONGEST_QUOTE = 300,
    HIGHEST_VERSION = 40,
};

char *newest_tool(const char *name)
{
    char *path = NULL;
    bool is_found = succeeded(program_find(name, &path));
    for (int version = HIGHEST_VERSION; !is_found && version > 0; version--) {
        AUTO_FREE char *versioned = text_format("%s-%d", name, version);
        is_found = succeeded(program_find(versioned, &path));
    }
    return is_found ? path : NULL;
}

// The first complaint, or else the last line.
static char *telling_line(char *text)
{
    static const char *const signs[] = {"error:", "ERROR:", "undefined reference", "No space left"};
    const char *last = "";
    for (char *line; (line = strsep(&text, "\n"));) {
        for (size_t i = 0; i < COUNT_OF(signs); i++)
            if (strstr(line, signs[i]))
                return must_strndup(line, strnlen(line, LONGEST_QUOTE));
        if (*line)
            last = line;
    }
    return must_strndup(last, strnlen(last, LONGEST_QUOTE));
}

static struct error *run_into(int output, const char *title, char *const *argv,
                              char *const *environment, char **said)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int status;
    struct child_plan plan = {argv, environment, nothing, output, output, .has_watchdog = true};
    TRY(child_run(&plan, &status));
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", output);
    AUTO_FREE char *text = status != 0 || said ? file_read_small(path) : NULL;
    if (said)
        *said = must_strdup(text ? text : "");
    if (status == 0)
        return NULL;
    AUTO_FREE char *ending = status_describe(status);
    AUTO_FREE char *line = telling_line(text);
    return error_new("`%s` %s%s%s", title, ending, *line ? ": " : "", line);
}

struct error *tool_run(char **said, const char *const *argv)
{
    AUTO_CLOSE int output = memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return error_errno("cannot take the output of %s", argv[0]);
    return run_into(output, path_name(argv[0]), (char *const *)argv, NULL, said);
}

struct error *tool_run_logged(const char *command, char *const *environment, const char *log)
{
    AUTO_CLOSE int output = log ? open(log, O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0666)
                                : memfd_create("output", MFD_CLOEXEC);
    if (output < 0)
        return error_hint(error_errno("cannot write %s", log ? path_short(log) : "a log"),
                          "give -o a folder that the build does not remove");
    // Through a shell, so that the hook sees the command start even if it is a compiler.
    AUTO_STRINGS char **argv = shell_arguments_with_shell(command);
    CLEANUP(error) struct error *err = run_into(output, command, argv, environment, NULL);
    if (!err || !log)
        return TAKE(err);
    if (!signals_pending() && !fd_write(output, "\n", 1)) // then the log cannot say why
        return error_hint(error_errno("cannot write %s", path_short(log)), "free some disk space");
    return error_hint(TAKE(err), "see %s", path_short(log));
}
