#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "cli/options.h"
#include "cli/record_gpu.h"
#include "cli/record_summary.h"
#include "record/foreground.h"
#include "record/tracer.h"

#include <ctype.h>
#include <time.h>

enum {
    DEFAULT_RATE = 1000,
    HIGHEST_RATE = 20000,
    DEFAULT_BURST = 50000,
};

// --after takes either, and no function's name starts with a digit.
static struct error *settle_window(const char *after, struct recording_plan *plan,
                                   struct selection *selection)
{
    if (after && selection->from)
        return error_usage("give --after or --from, not both");
    if (after && !isdigit((unsigned char)*after) && !strchr(".-+", *after))
        selection->from = after;
    else if (after && !text_equal(after, "0"))
        TRY(option_set_value(&(struct option_spec){"after", .seconds = &plan->after},
                             (char *)after));
    if (selection->from && selection->until && text_equal(selection->from, selection->until))
        return error_usage("--from and --until must name different functions");
    return NULL;
}

static struct error *record(const struct recording_plan *plan, char *const *argv, pid_t pid,
                            int *status)
{
    AUTO_FREE char *program = pid ? NULL : must_strdup(argv[0]);
    if (pid)
        TRY(attach_find_program(pid, &program));
    AUTO_FREE char *name = pid ? path_resolve(program) : must_strdup(program);
    AUTO_FREE char *default_output = text_format("%s.hud", path_name(name));
    AUTO_FREE char *command = pid ? text_format("%s, as process %d", name, pid) : shell_join(argv);
    struct recording_plan full = *plan;
    full.output = plan->output ? plan->output : default_output;
    plan->catalog->profile->command = arena_strdup(&plan->catalog->profile->arena, command);
    TRY(file_check_writable(full.output));
    TRY(catalog_admit_program(plan->catalog, program));
    if (path_same_file(full.output, plan->catalog->program))
        return error_usage("the capture %s would overwrite the program", full.output);

    struct recording_result result = {0};
    TRY(pid ? record_running(&full, pid, &result) : record_in_foreground(&full, argv, &result));
    record_summary_say(&full, &result);
    *status = result.status;
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    CLEANUP(selection) struct selection selection = {0};
    struct recording_plan plan = {.rate = DEFAULT_RATE};
    CLEANUP(zones_options) struct zones_options zones = {0};
    struct gpu_options gpu = {0};
    int mode = -1;
    uint64_t pid = 0, burst = 0;
    bool is_complete = false;
    const char *after = NULL;
    const struct option_spec specs[] = {
        {"output", "FILE", "the capture (default: PROGRAM.hud in this folder)", 'o',
         .text = &plan.output},
        {"mode", "M", "startup (default), calls, samples, branches, zones or gpu", .choice = &mode,
         .choices = mode_names},
        {"pid", "PID", "attach to this process, and leave it running", 'p', .integer = &pid},
        {"after", "SECONDS", "start recording after this long", .text = &after},
        {"from", "FUNCTION", "start recording when it is first called", .text = &selection.from},
        {"until", "FUNCTION", "stop recording when it is called", .text = &selection.until},
        {"for", "SECONDS", "stop recording after this long", .seconds = &plan.seconds},
        {"rate", "N", "samples or bursts in a second (default 1000)", .integer = &plan.rate},
        {"burst", "N", "branches in a burst (default 50000)", .integer = &burst},
        {"complete", NULL, "follow every branch, rather than bursts", .flag = &is_complete},
        {"module", "NAME", "record this system library too (a glob; repeatable)",
         .list = &selection.modules},
        {"exclude", "NAME", "leave these functions untouched (a glob; repeatable)",
         .list = &selection.excluded},
        OPTION_SYMBOLS(&selection.symbols),
        {"stripped", NULL, "record by address, and name it later with `order --symbols`",
         .flag = &selection.allow_stripped},
        OPTIONS_FOR_ZONES(&zones),
        OPTIONS_FOR_GPU(&gpu),
        {0},
    };
    char **argv;
    TRY(options_parse(invocation, specs, &argv));
    if (!argv[0] == !pid || pid > INT_MAX)
        return error_usage("name either a program to record, or a process with --pid");
    if (mode < 0)
        mode = gpu_options_are_given(&gpu)       ? MODE_GPU
               : zones_options_are_given(&zones) ? MODE_ZONES
                                                 : MODE_STARTUP;
    bool is_untraced = mode == MODE_ZONES || mode == MODE_GPU;
    if (mode != MODE_GPU && gpu_options_are_given(&gpu))
        return error_usage("--frame, --submit, --submits, --label, --repeats, --pictures and "
                           "--stop are for --mode gpu");
    if (!is_untraced && zones_options_are_given(&zones))
        return error_usage("--heap, --memory-zone, --last and --slow-frame are for --mode zones");
    if (plan.rate < 1 || plan.rate > HIGHEST_RATE)
        return error_usage("--rate takes a number from 1 to %d", HIGHEST_RATE);
    if ((is_complete || burst) && mode != MODE_BRANCHES)
        return error_usage("--burst and --complete are for --mode branches");
    if (is_complete && burst)
        return error_usage("give --burst or --complete, not both");
    if (plan.rate != DEFAULT_RATE && mode != MODE_SAMPLES && mode != MODE_BRANCHES)
        return error_usage("--rate is for --mode samples and --mode branches");
    plan.prefers_hardware = mode == MODE_BRANCHES && !is_complete && !burst;
    burst = burst ? burst : DEFAULT_BURST;
    plan.burst = is_complete ? ENDLESS_BURST : (int64_t)MIN(burst, ENDLESS_BURST);
    TRY(settle_window(after, &plan, &selection));
    TRY(options_check_symbols(selection.symbols));
    if (is_untraced && (pid || after || selection.from || selection.until || plan.seconds > 0 ||
                        selection.excluded || selection.modules))
        return error_hint(
            error_usage("--mode %s records a whole run of a program that it starts",
                        mode_names[mode]),
            "%s",
            mode == MODE_GPU
                ? "choose its frame with --frame, --submit or --label"
                : "keep its end with --last, or call huddle_start() and huddle_stop()");
    if (is_untraced) {
        struct gpu_control request = {0};
        TRY(gpu_options_read(&gpu, &request));
        CLEANUP(zones_job) struct zones_job job = {0};
        TRY(zones_job_prepare(&zones, plan.output, selection.symbols, argv, &job));
        return mode == MODE_GPU
                   ? record_gpu_and_sum_up(&job, &request, gpu.stops, argv, &invocation->status)
                   : record_zones_and_sum_up(&job, argv, &invocation->status);
    }

    selection.mode = mode;
    CLEANUP(profile) struct profile profile = {mode_names[mode], NULL, (uint64_t)time(NULL)};
    CLEANUP(catalog)
    struct catalog catalog = {&selection, &profile, pid || plan.after > 0 || selection.from};
    plan.catalog = &catalog;
    return record(&plan, argv, (pid_t)pid, &invocation->status);
}

const struct command command_record = {
    .name = "record",
    .summary = "Record a program's calls, samples, zones, memory or GPU frame",
    .examples = "  huddle record -o start.hud -- ./app --version\n"
                "  huddle record --until main_loop -- ./game\n"
                "  huddle record --mode calls --from begin_level --for 30 -- ./game\n"
                "  huddle record --mode samples --pid 4242 --for 10\n"
                "  huddle record --mode zones --heap -- ./game\n"
                "  huddle record --mode gpu --frame 100 --stop -- ./game\n",
    .usage = "[OPTIONS] -- PROGRAM ARGS",
    .details = "Records the program as it is, with its libraries, threads and children. When the\n"
               "recording ends, the program goes on untraced. Exits as the program does.\n\n"
               "  startup   each function's first call, in order\n"
               "  calls     that, and the exact count of every caller-callee pair\n"
               "  samples   call stacks at intervals of CPU time\n"
               "  branches  first calls, and bursts of branches: for BOLT and AutoFDO\n"
               "  zones     zones, memory zones, plots and frames, from code that uses libhuddle\n"
               "  gpu       one Vulkan frame, event by event, and any zones; see docs/gpu.md\n",
    .runs_program = true,
    .run = run,
};
