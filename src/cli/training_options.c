#include "cli/training_options.h"

#include "base/process/signals.h"

void training_options_finish(struct training_options *options)
{
    if (!options->commands)
        return;
    options->run.ready = line_pattern_of(options->ready);
    options->run.input = input_take();
    signals_catch_interrupts();
}
