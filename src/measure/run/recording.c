#include "measure/run/recording.h"

#include "base/process/shell.h"
#include "capture/title.h"
#include "record/tracer/tracer.h"

struct error *run_recorded(const struct recorded_run *run, struct profile *out,
                           struct run_result *result)
{
    struct run_rules rules = *run->rules;
    rules.record_options.mode = run->mode;
    rules.printed = (struct printed_rule){PRINTED_NOTHING};
    out->mode = mode_names[run->mode];
    CLEANUP(module_table) struct module_table table = {&rules.record_options, out};
    AUTO_FREE char *program = shell_program(run->command);
    if (program) {
        TRY(module_table_admit_program(&table, program));
        title_set(out, (char *[]){program, NULL}, NULL, false);
    }
    struct recording_plan recording = {
        .module_table = &table,
        .rate = DEFAULT_RATE,
        .burst = run->is_complete ? ENDLESS_BURST : DEFAULT_BURST,
        .prefers_hardware = run->mode == MODE_BRANCHES && !run->is_complete,
    };
    struct run_plan plan = {run->command, &rules, .recording = &recording,
                            .is_training = run->may_miss_mark, .is_rehearsal = true};
    TRY(run_prepare(&rules));
    CLEANUP(run_result) struct run_result ignored = {0};
    return run_command(&plan, result ?: &ignored);
}
