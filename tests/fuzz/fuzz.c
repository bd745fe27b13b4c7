#include "fuzz.h"

#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/container.h"
#include "chunks.h"
#include "cli/options.h"

#include <fcntl.h>
#include <getopt.h>
#include <glob.h>
#include <string.h>

static const struct command *const commands[] = {&command_report, &command_merge, &command_export,
                                                 &command_order,  &command_check, &command_view};

static _Noreturn void give_up(struct error *err)
{
    report_error(err);
    exit(EXIT_FAILURE);
}

const struct target *target_named(const char *name)
{
    for (const struct target *target = targets; target->name; target++)
        if (text_equal(target->name, name))
            return target;
    give_up(error_new("there is no target %s", name));
}

static size_t count_steps(const struct target *target)
{
    size_t count = 1;
    while (target->steps[count].command || target->steps[count].action)
        count++;
    return count;
}

void fuzz_enter(const char *folder)
{
    if (chdir(folder) != 0)
        give_up(error_errno("cannot enter %s", folder));
    AUTO_FREE char *here = path_resolve(".");
    setenv("HOME", here, 1);
    setenv("TMPDIR", here, 1);
    unsetenv("XDG_CACHE_HOME");
    unsetenv("_NT_SYMBOL_PATH");
    unsetenv("DEBUGINFOD_URLS");
}

static void save(struct reader file)
{
    AUTO_CLOSE int fd = open(FUZZ_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || !fd_write(fd, file.at, reader_left(&file)) ||
        ftruncate(fd, (off_t)reader_left(&file)) != 0)
        abort();
}

// A command keeps its options for as long as the process lasts, which here is many runs.
static void run_and_reset(const struct command *command, int argc, char **argv)
{
    struct setting {
        void *at;
        size_t size;
        uint64_t before;
    } settings[64] = {0}, *end = settings;
    for (const struct option_spec *spec = command->options; spec->name; spec++, end++) {
        end->at = (void *)spec->flag ?: (void *)spec->choice ?: (void *)spec->text ?: (void *)spec->list ?: (void *)spec->integer ?: (void *)(spec->seconds ?: spec->percent);
        end->size = spec->flag ? sizeof(bool) : spec->choice ? sizeof(int) : sizeof(uint64_t);
        memcpy(&end->before, end->at, end->size);
    }
    struct invocation invocation = {command};
    report_error(options_parse(command, argc, argv, &invocation.operands)
                     ?: command->run(&invocation));
    for (const struct option_spec *spec = command->options; spec->name; spec++)
        if (spec->list)
            arrfree(*spec->list);
    while (end-- > settings)
        memcpy(end->at, &end->before, end->size);
}

static void run_command(const char *line)
{
    AUTO_FREE char *words = must_strdup(line);
    AUTO_ARRAY char **argv = NULL;
    for (char *rest = words, *word; (word = strsep(&rest, " "));)
        arrput(argv, word);
    arrput(argv, NULL);
    optind = 0;
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_equal(commands[i]->name, argv[0]))
            run_and_reset(commands[i], (int)arrlen(argv) - 1, argv);
}

void fuzz_run(const struct target *target, struct reader input)
{
    const struct step *step = &target->steps[read_uint(&input, 1) % count_steps(target)];
    AUTO_ARRAY uint8_t *capture = NULL;
    if (target->is_of_chunks) {
        chunks_put_together(input, &capture);
        input = reader_over(capture, arrlenu(capture));
    }
    save(input);
    if (step->action)
        step->action(input);
    else
        run_command(step->command);
}

void fuzz_add_inputs(const struct target *target, const char *folder, uint8_t ***inputs)
{
    AUTO_FREE char *pattern = path_join(folder, "*");
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        AUTO_ARRAY uint8_t *bytes = NULL;
        if (!succeeded(file_read(found.gl_pathv[i], 1 << 24, &bytes)))
            continue;
        struct reader file = reader_over(bytes, arrlenu(bytes));
        for (size_t step = 0; step < count_steps(target); step++) {
            uint8_t *input = NULL;
            write_uint(&input, step, 1);
            if (target->is_of_chunks && container_recognises(file))
                chunks_take_apart(file, &input);
            else
                write_bytes(&input, bytes, arrlenu(bytes));
            arrput(*inputs, input);
        }
    }
    globfree(&found);
}

void inputs_cleanup(uint8_t ***inputs)
{
    EACH (input, *inputs)
        arrfree(*input);
    arrfree(*inputs);
}
