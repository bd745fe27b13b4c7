#include "base/process/shell.h"

#include "base/array.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/text.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static bool is_plain(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80 || strchr("_-+=.,/:@%", c);
}

char *shell_quote(const char *text)
{
    const char *at = text;
    while (*at && is_plain(*at))
        at++;
    if (*text && !*at)
        return must_strdup(text);

    char *quoted = must_calloc(strlen(text) * 4 + 3, 1), *end = quoted;
    *end++ = '\'';
    for (at = text; *at; at++)
        end = *at == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, at, 1);
    *end = '\'';
    return quoted;
}

static void append_word(char **command, const char *text)
{
    AUTO_FREE char *word = shell_quote(text);
    text_append(command, "%s%s", **command ? " " : "", word);
}

char *shell_join(char *const *argv)
{
    char *command = must_strdup("");
    while (*argv)
        append_word(&command, *argv++);
    return command;
}

char *shell_join_array(char *const *words)
{
    char *command = must_strdup("");
    EACH (word, words)
        append_word(&command, *word);
    return command;
}

char **shell_split(const char *text)
{
    char **words = NULL;
    AUTO_FREE char *word = must_strdup(text);
    for (const char *at = text; *(at += strspn(at, " \t\r\n"));) {
        size_t length = 0;
        for (char quote = 0; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
            if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '\'' || *at == '"'))
                quote = *at;
            else if (*at == '\\' && quote != '\'' && at[1])
                word[length++] = *++at;
            else
                word[length++] = *at;
        }
        arrput(words, must_strndup(word, length));
    }
    return words;
}

// Whether the text is plain words and single-quoted strings, which mean the same to any shell.
static bool is_only_words(const char *command)
{
    bool quoted = false;
    for (const char *at = command; *at; at++) {
        if (*at == '\'')
            quoted = !quoted;
        else if (!quoted && at[0] == '\\' && at[1] == '\'') // as shell_quote() writes a quote
            at++;
        else if (!quoted && !is_plain(*at) && *at != ' ')
            return false;
    }
    return !quoted;
}

// Commands are written for a shell of sh's family. Where the user's own is not one, or is the bare
// minimum, bash reads all that sh does, and also the syntax that dash would silently misread.
static char *users_shell(void)
{
    const char *own = getenv("SHELL");
    char *path;
    if (own && TEXT_IS_ANY(path_name(own), "bash", "zsh", "ksh", "mksh") &&
        succeeded(program_find(own, &path)))
        return path;
    return succeeded(program_find("bash", &path)) ? path : must_strdup("/bin/sh");
}

// Assignments, built-ins and keywords are the shell's business.
char *shell_program(const char *command)
{
    AUTO_STRINGS char **words = is_only_words(command) ? shell_split(command) : NULL;
    AUTO_FREE char *found = NULL;
    if (!words || words[0][strcspn(words[0], "/=")] == '=' ||
        (!strchr(words[0], '/') && !succeeded(program_find(words[0], &found))))
        return NULL;
    return must_strdup(words[0]);
}

char **shell_arguments_with_shell(const char *command)
{
    char **argv = NULL;
    arrput(argv, users_shell());
    arrput(argv, must_strdup("-c"));
    arrput(argv, must_strdup(command));
    arrput(argv, NULL);
    return argv;
}

char **shell_arguments(const char *command)
{
    AUTO_FREE char *program = shell_program(command);
    if (!program)
        return shell_arguments_with_shell(command);
    char **argv = shell_split(command);
    arrput(argv, NULL);
    return argv;
}

// What the user's shell has made of <(...).
static struct error *refuse_inherited_pipes(const char *command)
{
    static const char folder[] = "/dev/fd/";
    for (const char *at = command; (at = strstr(at, folder)); at++) {
        int fd = (int)strtol(at + strlen(folder), NULL, 10);
        struct stat info;
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && fstat(fd, &info) == 0 &&
            S_ISFIFO(info.st_mode))
            return error_hint(
                error_new("`%s` names %s%d, a pipe that only one run could use", command, folder,
                          fd),
                "use a file, or quote the whole command so that each run has its own <(...)");
    }
    return NULL;
}

struct error *shell_check(const char *command)
{
    TRY(refuse_inherited_pipes(command));
    AUTO_FREE char *shell = users_shell();
    if (!text_equal(shell, "/bin/sh") || is_only_words(command) || !strstr(command, "&>"))
        return NULL;
    return error_hint(
        error_new("`%s` has &>, which /bin/sh may take for a background job", command),
        "write > FILE 2>&1, or install bash");
}
