// The targets under libFuzzer, as scripts/fuzz runs them. With no FUZZ_TARGET, it lists them.
#include "fuzz.h"

#include "base/files/file.h"
#include "base/text.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

// Both limits are in CPU time. libFuzzer's own go by the clock, and so by the machine's load.
enum {
    INPUT_SECONDS = 5
};
static long run_seconds;

static const struct target *target;

static void on_too_slow(int number)
{
    (void)number;
    abort();
}

static void write_first_inputs(char *folders)
{
    CLEANUP(inputs) uint8_t **inputs = NULL;
    for (const char *folder; (folder = strsep(&folders, ":"));)
        fuzz_add_inputs(target, folder, &inputs);
    EACH (input, inputs) {
        AUTO_FREE char *path = text_format("first/%td", input - inputs);
        if (!succeeded(file_write(path, *input, arrlenu(*input))))
            abort();
    }
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    if (!name) {
        for (target = targets; target->name; target++)
            puts(target->name);
        exit(EXIT_SUCCESS);
    }
    target = target_named(name);
    run_seconds = strtol(getenv("FUZZ_SECONDS"), NULL, 10);
    fuzz_enter(".");
    signal(SIGPROF, on_too_slow);
    write_first_inputs(getenv("FUZZ_SEEDS"));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = INPUT_SECONDS}, NULL);
    fuzz_run(target, reader_over(bytes, size));
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    if (clock() / CLOCKS_PER_SEC >= run_seconds)
        raise(SIGUSR1); // libFuzzer prints its counts and exits
    return 0;
}
