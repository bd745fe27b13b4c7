#include "record/gpu/gpu_texts.h"

#include "base/clock.h"
#include "base/process/child.h"
#include "base/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

static const double most_seconds = 10;

// Each reads a module from standard input.
static const struct tool {
    const char *title, *package;
    char *const *argv;
} tools[] = {
    {GPU_DISASSEMBLY, "spirv-tools", (char *[]){"spirv-dis", "--no-color", "-", NULL}},
    {GPU_DECOMPILED, "spirv-cross", (char *[]){"spirv-cross", "-V", "/dev/stdin", NULL}},
};

static bool is_installed(const struct tool *tool)
{
    AUTO_FREE char *path = NULL;
    return succeeded(program_find(tool->argv[0], &path));
}

static bool read_to_end(int fd, uint8_t **out)
{
    double deadline = deadline_after(most_seconds);
    while (clock_now() < deadline && arrlen(*out) < CHUNK_MOST_BYTES / 2) {
        if (poll(&(struct pollfd){fd, POLLIN}, 1, 100) <= 0)
            continue;
        uint8_t block[64 * 1024];
        ssize_t size = read(fd, block, sizeof block);
        if (size <= 0)
            return size == 0;
        write_bytes(out, block, (size_t)size);
    }
    return false;
}

// Not child_output(): at a signal that ends all of huddle's children, and the program is one.
static bool append_output(const struct tool *tool, const uint8_t *code, uint8_t **out)
{
    AUTO_CLOSE int input = memfd_create("shader", MFD_CLOEXEC);
    AUTO_CLOSE int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    int ends[2];
    if (pwrite(input, code, arrlenu(code), 0) != arrlen(code) || pipe2(ends, O_CLOEXEC) != 0)
        return false;
    AUTO_CLOSE int output = ends[0];
    struct child child;
    bool has_started = succeeded(
        child_start(&(struct child_plan){tool->argv, NULL, input, ends[1], nothing}, &child));
    close(ends[1]);
    if (!has_started)
        return false;
    child_release(&child);
    if (!read_to_end(output, out))
        kill(child.pid, SIGKILL);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child.pid, &status, 0));
    return status == 0;
}

void gpu_texts_write(uint8_t **file, const struct gpu_frame *frame, uint32_t shader)
{
    const uint8_t *code = frame->shaders[shader].code;
    for (size_t i = 0; code && i < COUNT_OF(tools); i++) {
        AUTO_ARRAY uint8_t *chunk = NULL;
        write_varint(&chunk, shader);
        write_string(&chunk, tools[i].title);
        if (!is_installed(&tools[i]) || !append_output(&tools[i], code, &chunk))
            continue;
        arrput(chunk, '\0');
        container_add(file, CHUNK_GPU_SHADER_TEXT, chunk);
    }
}

void gpu_texts_say_missing(void)
{
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        if (!is_installed(&tools[i]))
            say("to keep the shaders as %s text too, install %s (%s)", tools[i].title,
                tools[i].argv[0], tools[i].package);
}
