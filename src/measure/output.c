#include "measure/output.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <pty.h>
#include <sys/mman.h>
#include <termios.h>

enum {
    LINES_SHOWN = 6,
    READ_BYTES = OUTPUT_KEPT_BYTES / 2,
    MOST_READS = 64, // in one go, so that a flood cannot hold off the deadline
    MOST_KEPT_BYTES = 1 << 30,
};

struct line_pattern line_pattern_of(const char *text)
{
    struct line_pattern pattern = {.text = text};
    pattern.is_compiled = text && regcomp(&pattern.regex, text, REG_EXTENDED | REG_NOSUB) == 0;
    return pattern;
}

void line_pattern_cleanup(struct line_pattern *pattern)
{
    if (pattern->is_compiled)
        regfree(&pattern->regex);
}

static bool open_terminal(struct output *output)
{
    if (openpty(&output->watched, &output->output_end, NULL, NULL, NULL) == 0) {
        struct termios settings;
        tcgetattr(output->output_end, &settings);
        cfmakeraw(&settings);
        tcsetattr(output->output_end, TCSANOW, &settings);
    } else { // some sandboxes have none
        int ends[2];
        if (pipe(ends) != 0)
            return false;
        output->watched = ends[0];
        output->output_end = ends[1];
    }
    fcntl(output->watched, F_SETFL, O_NONBLOCK);
    fcntl(output->watched, F_SETFD, FD_CLOEXEC);
    fcntl(output->output_end, F_SETFD, FD_CLOEXEC);
    output->error_end = fcntl(output->output_end, F_DUPFD_CLOEXEC, 0);
    return true;
}

struct error *output_open(const struct line_pattern *pattern, bool keeps_all, struct output *out)
{
    *out = (struct output){.output_end = -1, .error_end = -1, .watched = -1, .pattern = pattern};
    out->input_end = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (!pattern || !pattern->text || !open_terminal(out)) {
        out->output_end = keeps_all ? memfd_create("stdout", MFD_CLOEXEC)
                                    : open("/dev/null", O_WRONLY | O_CLOEXEC);
        out->error_end = memfd_create("stderr", MFD_CLOEXEC);
    }
    if (out->input_end < 0 || out->output_end < 0 || out->error_end < 0)
        return error_errno("cannot take the command's output");
    return NULL;
}

void output_cleanup(struct output *output)
{
    fd_cleanup(&output->input_end);
    fd_cleanup(&output->output_end);
    fd_cleanup(&output->error_end);
    fd_cleanup(&output->watched);
}

struct error *output_read(int end, uint8_t **out)
{
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", end);
    if (succeeded(file_read(path, MOST_KEPT_BYTES, out)))
        return NULL;
    return error_hint(
        error_new("cannot keep %s of output", text_bytes((double)lseek(end, 0, SEEK_END)).text),
        "have the command print less, or pipe it through sha256sum");
}

static bool line_matches(const struct line_pattern *pattern, const char *start, size_t length)
{
    AUTO_FREE char *line = must_strndup(start, length);
    return strstr(line, pattern->text) ||
           (pattern->is_compiled && regexec(&pattern->regex, line, 0, NULL, 0) == 0);
}

static void make_room(struct output *output)
{
    if (output->recent_size + READ_BYTES <= OUTPUT_KEPT_BYTES)
        return;
    size_t dropped = output->recent_size + READ_BYTES - OUTPUT_KEPT_BYTES;
    output->recent_size -= dropped;
    memmove(output->recent, output->recent + dropped, output->recent_size);
    output->line_start -= MIN(output->line_start, dropped);
}

static void add_text(struct output *output, size_t size)
{
    for (char *at = output->recent + output->recent_size; size--; at++, output->recent_size++)
        if (*at == '\0')
            *at = ' ';
    output->recent[output->recent_size] = '\0';
}

bool output_saw_pattern(struct output *output)
{
    for (int reads = 0; output->watched >= 0 && reads < MOST_READS; reads++) {
        make_room(output);
        ssize_t got = read(output->watched, output->recent + output->recent_size, READ_BYTES);
        add_text(output, got > 0 ? (size_t)got : 0);
        if (got <= 0)
            break;
        for (;;) {
            const char *line = output->recent + output->line_start;
            size_t length = strcspn(line, "\r\n");
            if (length && line_matches(output->pattern, line, length))
                return true;
            if (!line[length])
                break;
            output->line_start += length + 1;
        }
    }
    return false;
}

char *output_last_lines(struct output *output)
{
    if (output->watched < 0) {
        off_t from = MAX(lseek(output->error_end, 0, SEEK_END) - OUTPUT_KEPT_BYTES, 0);
        ssize_t got = pread(output->error_end, output->recent, OUTPUT_KEPT_BYTES, from);
        output->recent_size = 0;
        add_text(output, got > 0 ? (size_t)got : 0);
    }
    AUTO_FREE char *text = must_strdup(output->recent);
    AUTO_ARRAY char **lines = NULL;
    for (char *rest = text, *line; (line = strsep(&rest, "\r\n"));)
        if (*line)
            arrput(lines, line);
    char *shown = must_strdup("");
    for (size_t i = arrlenu(lines) - MIN(arrlenu(lines), LINES_SHOWN); i < arrlenu(lines); i++)
        text_append(&shown, "\n    | %s", lines[i]);
    return shown;
}
