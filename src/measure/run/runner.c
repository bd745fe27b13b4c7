#include "measure/run/runner.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/process/shell.h"
#include "base/text.h"
#include "measure/run/page_cache.h"
#include "record/process/attach.h"

static struct error *make_ready(struct runner *runner, size_t side, size_t layout)
{
    struct process_runner *processes = (struct process_runner *)runner;
    if (processes->put_in_place)
        TRY(processes->put_in_place(processes->context, side, layout));
    return run_prepare(processes->rules);
}

static char *command_for_layout(const char *command, size_t layout)
{
    char *text = NULL;
    for (const char *mark; (mark = strstr(command, LAYOUT_PLACEHOLDER));
         command = mark + strlen(LAYOUT_PLACEHOLDER))
        text_append(&text, "%.*s%zu", (int)(mark - command), command, layout);
    text_append(&text, "%s", command);
    return text;
}

static struct error *run(struct runner *runner, const struct run_request *request,
                         struct run_result *out)
{
    struct process_runner *processes = (struct process_runner *)runner;
    AUTO_FREE char *command = command_for_layout(request->command, request->layout);
    bool is_check = request->purpose == RUN_TO_CHECK,
         has_until = processes->rules->record_options.until;
    bool is_observed = request->purpose != RUN_FOR_TIME && runner->can_observe;
    AUTO_FREE char *program = is_check ? shell_program(command) : NULL;
    if (program)
        TRY(module_table_admit_program(&processes->module_table, program));
    struct run_plan plan = {
        .command = command,
        .rules = processes->rules,
        .padding = request->padding,
        .patience = request->patience,
        .module_table = is_observed || has_until ? &processes->module_table : NULL,
        .is_observed = is_observed,
        .subjects = processes->subjects,
        .keeps_behaviour = is_check,
    };
    TRY(run_command(&plan, out));
    if (program && !is_observed) {
        strings_add_once(&out->observation.programs, processes->module_table.program);
        strings_add_once(&out->observation.modules, processes->module_table.program);
    }
    return NULL;
}

struct runner *process_runner_open(struct process_runner *processes)
{
    processes->module_table.record_options = &processes->rules->record_options;
    processes->runner = (struct runner){
        .make_ready = make_ready,
        .run = run,
        .evict = page_cache_evict,
        .evictable_share = page_cache_evictable_share,
        .now = clock_now,
        .can_observe = succeeded(attach_check_allowed()),
    };
    return &processes->runner;
}

void process_runner_cleanup(struct process_runner *processes)
{
    module_table_cleanup(&processes->module_table);
}
