#include "trial/driver.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/child.h"
#include "base/process/signals.h"
#include "base/terminal.h"
#include "base/text.h"
#include "build-hook/protocol.h"
#include "link/linkers/link_command.h"
#include "stash/stash.h"
#include "symbols/load.h"
#include "trial/driver_job.h"
#include "trial/toolchain.h"

#include <sys/mman.h>
#include <sys/wait.h>

struct driver {
    const char *folder;
    char *const *argv;    // as the build gave them
    char **compiler_argv; // the same, after any compiler cache
    struct link_command command;
    struct driver_job job;
    struct driver_report report;
    int status; // the compiler's
};

static bool is_source(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension &&
           TEXT_IS_ANY(extension, ".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".i", ".ii");
}

static const char *first_source(const struct link_command *command)
{
    EACH (input, command->inputs)
        if (is_source(input->path))
            return input->path;
    return NULL;
}

static char *object_of(const char *source)
{
    const char *name = path_name(source);
    return text_format("%.*s.o", (int)(strrchr(name, '.') - name), name);
}

// What Autoconf, CMake and Meson compile to learn about the compiler.
static bool is_probe(const char *path)
{
    static const char *const signs[] = {"/conftest",   "/CMakeTmp/",      "/CMakeScratch/",
                                        "/CompilerId", "/meson-private/", "/_CMakeLTOTest"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(path, signs[i]))
            return true;
    return text_equal(path, "/dev/null");
}

static bool has_any(const struct link_command *command, const char *const *null_terminated)
{
    EACH (argument, command->arguments)
        if (text_is_in(*argument, null_terminated))
            return true;
    return false;
}
#define HAS_ANY(command, ...) has_any(command, (const char *const[]){__VA_ARGS__, NULL})

// Fills in what the command makes. False if that is nothing that a variant's flags are for.
static bool classify(struct driver *driver)
{
    const struct link_command *command = &driver->command;
    struct driver_report *report = &driver->report;
    if (!command->inputs ||
        HAS_ANY(command, "-E", "-M", "-MM", "-fsyntax-only", "-r", "-###", "-Wl,--version"))
        return false;
    const char *source = first_source(command);
    report->compiled = source;
    report->linked = !HAS_ANY(command, "-c", "-S");
    bool names_output = report->linked || !text_equal(command->output, "a.out");
    AUTO_FREE char *output =
        names_output || !source ? must_strdup(command->output) : object_of(source);
    report->output = path_resolve(output);
    return !is_probe(report->output);
}

// A variant is recorded by its symbols, and verified by the compiler's warnings.
static bool is_in_the_way(const char *argument)
{
    return TEXT_IS_ANY(argument, "-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-S", "-Wl,--strip-debug",
                       "-w");
}

static const char **variant_arguments(const struct driver *driver, const char *padding)
{
    const char **argv = NULL;
    arrput(argv, driver->compiler_argv[0]);
    if (padding)
        arrput(argv, padding);
    char *const *argument = driver->compiler_argv + 1;
    for (; *argument && !text_equal(*argument, "--"); argument++)
        if (!is_in_the_way(*argument))
            arrput(argv, *argument);
    EACH (flag, driver->job.flags)
        arrput(argv, *flag);
    do
        arrput(argv, *argument);
    while (*argument++);
    return argv;
}

static struct error *run_variant(struct driver *driver, const char *padding)
{
    const struct driver_job *job = &driver->job;
    AUTO_ARRAY const char **argv = variant_arguments(driver, padding);
    const char *sign = job->sign_of_profile ? job->sign_of_profile : job->sign_of_no_profile;
    if (!sign)
        return child_run(&(struct child_plan){.argv = (char **)argv}, &driver->status);

    AUTO_CLOSE int errors = memfd_create("stderr", MFD_CLOEXEC);
    TRY(child_run(&(struct child_plan){.argv = (char **)argv, .errors = errors}, &driver->status));
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", errors);
    AUTO_FREE char *said = file_read_small(path);
    bool has_sign = !said || strstr(said, sign); // only remarks could be too many to read
    driver->report.used_profile = job->sign_of_profile ? has_sign : !has_sign;
    if (said && driver->status != 0)
        fputs(said, stderr);
    return NULL;
}

static struct error *keep_layout(const struct driver *driver, size_t layout)
{
    EACH (link, driver->job.links)
        if (text_equal(link->output, driver->report.output))
            TRY(file_copy(link->output, link->copies[layout]));
    return NULL;
}

// Each layout is linked under the module's own name, which orders and profiles go by. The one
// with no padding comes last, and stays for the build to go on with.
static struct error *make_variant(struct driver *driver)
{
    size_t layout = 0;
    EACH (link, driver->job.links)
        if (text_equal(link->output, driver->report.output))
            layout = arrlenu(driver->job.paddings);
    do {
        TRY(run_variant(driver, layout ? driver->job.paddings[layout - 1] : NULL));
        if (driver->status != 0)
            return NULL;
        TRY(keep_layout(driver, layout));
    } while (layout-- > 0);
    return NULL;
}

static struct error *serve(struct driver *driver)
{
    // With no job, huddle has gone, and this is a build server that outlived it.
    bool has_job = succeeded(driver_job_read(driver->folder, &driver->job));
    bool is_for_project = has_job && classify(driver);
    char *chosen = compiler_is_cxx(driver->report.compiler) ? driver->job.cxx : driver->job.c;
    if (chosen) // even for probes, as the build must configure itself for the compiler it will get
        driver->compiler_argv[0] = chosen;
    if (!driver->job.c && !driver->job.cxx)
        TRY(child_run(&(struct child_plan){.argv = driver->argv}, &driver->status));
    else if (is_for_project)
        TRY(make_variant(driver));
    else
        TRY(child_run(&(struct child_plan){.argv = driver->compiler_argv}, &driver->status));
    if (!is_for_project || driver->status != 0)
        return NULL;
    if (driver->report.linked) {
        driver->report.id = build_id_of_file(driver->report.output);
        stash_claim_changes_through(driver->folder);
    }
    return driver_report_add(driver->folder, &driver->report);
}

void driver_serve(int argc, char **argv)
{
    if (argc < 5 || !text_equal(argv[1], HOOK_DRIVER_FLAG))
        return;
    setenv(HOOK_INSIDE_COMPILE, "1", 1);
    bool is_cache = TEXT_IS_ANY(path_name(argv[3]), "ccache", "sccache", "distcc", "icecc");
    char **compiler_argv = is_cache ? argv + 4 + cache_setting_count(argv + 4) : argv + 3;
    struct driver driver = {.folder = argv[2], .argv = argv + 3, .compiler_argv = compiler_argv};
    driver.command = link_command_parse(driver.compiler_argv);
    driver.report.compiler = driver.compiler_argv[0];

    struct error *err = serve(&driver);
    int exit_status = err ? EXIT_FAILURE : WEXITSTATUS(driver.status);
    report_error(err);
    link_command_cleanup(&driver.command);
    driver_job_cleanup(&driver.job);
    free(driver.report.output);
    if (WIFSIGNALED(driver.status))
        signal_die_by(WTERMSIG(driver.status));
    exit(exit_status);
}
