#include "measure/run/output.h"

#include "base/array.h"
#include "base/process/child.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <sys/epoll.h>
#include <termios.h>

enum {
    LINES_SHOWN = 6,
    PIPE_BYTES = 1 << 20,
    MOST_READS = 64, // in one go, so that a flood cannot hold off the deadline
};

struct line_pattern line_pattern_of(const char *text)
{
    struct line_pattern pattern = {.text = text};
    pattern.is_compiled = text && regcomp(&pattern.regex, text, REG_EXTENDED | REG_NOSUB) == 0;
    return pattern;
}

static bool open_terminal(struct output *output)
{
    if (openpty(&output->our_ends[0], &output->child_ends[0], NULL, NULL, NULL) != 0)
        return false;
    struct termios settings;
    tcgetattr(output->child_ends[0], &settings);
    cfmakeraw(&settings);
    tcsetattr(output->child_ends[0], TCSANOW, &settings);
    fcntl(output->our_ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(output->child_ends[0], F_SETFD, FD_CLOEXEC);
    return true;
}

static bool open_pipe(struct output *output, size_t stream)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    output->our_ends[stream] = ends[0];
    output->child_ends[stream] = ends[1];
    return true;
}

struct error *output_open(struct output *output, bool as_terminal, int events)
{
    for (size_t stream = 0; stream < 2; stream++)
        output->child_ends[stream] = output->our_ends[stream] = -1;
    if (as_terminal && (open_terminal(output) || open_pipe(output, 0))) // some sandboxes have none
        output->child_ends[1] = fcntl(output->child_ends[0], F_DUPFD_CLOEXEC, 0);
    else if (open_pipe(output, 0))
        open_pipe(output, 1);
    if (output->child_ends[1] < 0)
        return error_errno("cannot take the command's output");
    for (size_t stream = 0; stream < 2; stream++) {
        fcntl(output->our_ends[stream], F_SETFL, O_NONBLOCK);
        epoll_ctl(events, EPOLL_CTL_ADD, output->our_ends[stream], &(struct epoll_event){EPOLLIN});
    }
    return NULL;
}

void output_cleanup(struct output *output)
{
    for (size_t stream = 0; stream < 2; stream++) {
        fd_cleanup(&output->child_ends[stream]);
        fd_cleanup(&output->our_ends[stream]);
    }
}

static bool line_matches(const struct line_pattern *pattern, const char *start, size_t length)
{
    AUTO_FREE char *line = must_strndup(start, length);
    return strstr(line, pattern->text) ||
           (pattern->is_compiled && regexec(&pattern->regex, line, 0, NULL, 0) == 0);
}

static void add_recent(struct output *output, const char *bytes, size_t size)
{
    size_t dropped = output->recent_size - MIN(output->recent_size, OUTPUT_RECENT_BYTES - size);
    output->recent_size -= dropped;
    memmove(output->recent, output->recent + dropped, output->recent_size);
    output->line_start -= MIN(output->line_start, dropped);
    for (size_t i = 0; i < size; i++)
        output->recent[output->recent_size++] = (char)(bytes[i] ? bytes[i] : ' ');
    output->recent[output->recent_size] = '\0';
}

// Returns how many of the recent bytes follow the line that matches, or 0 if none does.
static size_t look_for_pattern(struct output *output)
{
    for (;;) {
        const char *line = output->recent + output->line_start;
        size_t length = strcspn(line, "\r\n");
        output->saw_pattern = length && line_matches(output->pattern, line, length);
        if (!line[length])
            return 0;
        output->line_start += length + 1;
        if (output->saw_pattern)
            return output->recent_size - output->line_start;
    }
}

// Returns whether the stream may have more to give.
static bool take_from(struct output *output, size_t stream)
{
    bool is_last = stream == 1 || output->our_ends[1] < 0, looks = output->pattern->text;
    char block[64 * 1024];
    for (int reads = 0; reads < MOST_READS; reads++) {
        ssize_t got =
            read(output->our_ends[stream], block, looks ? OUTPUT_RECENT_BYTES / 2 : sizeof block);
        if (got <= 0)
            return got < 0 && errno == EAGAIN;
        if (output->saw_pattern)
            continue;
        size_t size = (size_t)got, recent = MIN(size, OUTPUT_RECENT_BYTES);
        if (is_last)
            add_recent(output, block + size - recent, recent);
        size_t surplus = looks ? look_for_pattern(output) : 0;
        content_add(output->contents[stream], block, size - MIN(size, surplus));
        if (output->saw_pattern)
            break;
    }
    return true;
}

void output_take(struct output *output)
{
    for (size_t stream = 0; stream < 2; stream++)
        take_from(output, stream);
}

// The reader is an orphan, which ends with the last writer.
static void discard_from(int fd)
{
    fcntl(fd, F_SETFL, 0);
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    char *argv[] = {"setsid", "--fork", "env", "--chdir=/", "cat", NULL};
    int status;
    error_free(child_run(&(struct child_plan){argv, NULL, fd, nowhere, nowhere}, &status));
}

void output_finish(struct output *output)
{
    for (size_t stream = 0; stream < 2; stream++)
        fd_cleanup(&output->child_ends[stream]);
    for (size_t stream = 0; stream < 2; stream++)
        if (take_from(output, stream))
            discard_from(output->our_ends[stream]);
}

char *output_last_lines(const struct output *output)
{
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
