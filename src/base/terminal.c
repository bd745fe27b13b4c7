#include "base/terminal.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"

#include <sys/ioctl.h>

static bool progress_is_shown;
static double progress_time;

static bool is_capable_terminal(FILE *stream)
{
    const char *name = getenv("TERM");
    return isatty(fileno(stream)) && !(name && text_equal(name, "dumb"));
}

const char *terminal_style(FILE *stream, enum style style)
{
    static const char *const sequences[] = {
        [STYLE_PLAIN] = "\033[0m",  [STYLE_BOLD] = "\033[1m",       [STYLE_GOOD] = "\033[1;32m",
        [STYLE_BAD] = "\033[1;31m", [STYLE_WARNING] = "\033[1;33m",
    };
    const char *no_color = getenv("NO_COLOR");
    return is_capable_terminal(stream) && !(no_color && *no_color) ? sequences[style] : "";
}

void terminal_put(FILE *stream, const char *text)
{
    AUTO_FREE char *safe = must_strdup(text);
    for (char *at = safe; *at; at++)
        if (((unsigned char)*at < ' ' && *at != '\n' && *at != '\t') || *at == 0x7f)
            *at = '?';
    fputs(safe, stream);
}

static char ***kept_warnings;
static _Thread_local bool is_muted;

void terminal_mute_thread(void)
{
    is_muted = true;
}

void terminal_keep_warnings(char ***warnings)
{
    kept_warnings = warnings;
}

static void print_message(enum style style, const char *label, const char *text)
{
    if (is_muted)
        return;
    if (style == STYLE_WARNING && kept_warnings)
        arrput(*kept_warnings, must_strdup(text));
    progress_done();
    fflush(stdout);
    fprintf(stderr, "%s%s%s ", terminal_style(stderr, style), label,
            terminal_style(stderr, STYLE_PLAIN));
    terminal_put(stderr, text);
    fputc('\n', stderr);
}

void say(const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    print_message(STYLE_BOLD, "huddle:", text);
}

void warn(const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    print_message(STYLE_WARNING, "huddle: warning:", text);
}

static void print_error(enum style style, const char *label, struct error *err)
{
    if (!err)
        return;
    print_message(style, label, err->message);
    if (err->hint)
        print_message(STYLE_BOLD, "  hint:", err->hint);
    error_free(err);
}

void warn_of(struct error *err)
{
    print_error(STYLE_WARNING, "huddle: warning:", err);
}

void report_error(struct error *err)
{
    print_error(STYLE_BAD, "huddle:", err);
}

void progress(const char *format, ...)
{
    bool in_place = is_capable_terminal(stderr);
    double now = clock_now();
    if (progress_time == 0)
        progress_time = now;
    if (now - progress_time < (in_place ? 0.1 : 10))
        return;

    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    if (in_place) {
        struct winsize size = {0};
        ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
        AUTO_FREE char *fitting = must_strndup(text, size.ws_col > 3 ? size.ws_col - 3U : 77);
        fputs("\r\033[K  ", stderr);
        terminal_put(stderr, fitting);
        progress_is_shown = true;
    } else {
        say("%s", text);
    }
    progress_time = now;
}

void progress_of_rounds(const char *runs, size_t rounds)
{
    progress("%s: %zu round%s so far", runs, rounds, plural(rounds));
}

void progress_done(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
    progress_time = 0;
}

bool terminal_is_interactive(void)
{
    return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool confirm(const char *format, ...)
{
    AUTO_FREE char *question = FORMAT_ARGUMENTS(format);
    progress_done();
    fprintf(stderr, "%s [y/N] ", question);
    char answer[64];
    return fgets(answer, sizeof answer, stdin) && (answer[0] == 'y' || answer[0] == 'Y');
}
